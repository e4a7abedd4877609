"""A study on a file system that other machines share."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest
from support import load

import teamsmith
from teamsmith.explorer.database import sqlite_uri

MODEL = "param p in {1, 2, 3}   robot a : Rover at (0, 0) m   metric m = p + a.distance / 1 m   minimize m"
WITHOUT_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#define REFUSING(name) int name(int file, int command, void *argument) { \\
    if (command == GET_LOCK || command == SET_LOCK) { errno = CAUSE; return -1; } \\
    return ((int (*)(int, int, void *)) dlsym(RTLD_NEXT, #name))(file, command, argument); }
enum { GET_LOCK = 5, SET_LOCK = 6 };
REFUSING(fcntl)
REFUSING(fcntl64)
"""


def mounted(monkeypatch, kind, options="rw"):
    mounts = [(Path.cwd().anchor, "ext4", "rw"), (str(Path.cwd()), kind, options), (f"{Path.cwd()}/m", "ext4", "rw")]
    listed = [SimpleNamespace(mountpoint=place, fstype=kind, opts=options) for place, kind, options in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)


@pytest.mark.parametrize(
    ("kind", "options", "journal"),
    [("xfs", "rw", "wal"), ("nfs4", "rw", "delete"), ("lustre", "rw", "delete"), ("NTFS", "rw,remote", "delete")],
)
def test_only_a_local_disk_gets_a_write_ahead_log(monkeypatch, kind, options, journal):
    def look(done, planned):
        if done:
            with closing(sqlite3.connect("m.study")) as other:
                seen.add(other.execute("PRAGMA journal_mode").fetchone()[0])

    seen = set()
    mounted(monkeypatch, kind, options)
    load(MODEL, "").explore("m.study", workers=1, progress=look)
    assert seen == {journal} and teamsmith.open_study("m.study").rank().best.metrics["m"] == 1


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="it needs Linux and a C compiler")
@pytest.mark.parametrize("cause", ["ENOLCK", "ENOSYS"])
def test_a_file_system_without_locks_is_named(cause):
    Path("locks.c").write_text(WITHOUT_LOCKS)
    subprocess.run(["cc", "-shared", "-fPIC", f"-DCAUSE={cause}", "locks.c", "-o", "locks.so", "-ldl"], check=True)
    command = [sys.executable, "-m", "teamsmith", "explore", load(MODEL, "").path]
    environment = os.environ | {"LD_PRELOAD": str(Path("locks.so").absolute())}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 2 and "cannot lock files" in " ".join(result.stderr.split())


def test_a_windows_share_is_opened_as_a_path():
    assert sqlite_uri(PureWindowsPath(r"\\server\share\a b.study")) == "file:////server/share/a%20b.study"
    assert sqlite_uri(PureWindowsPath(r"C:\a#b.study")) == "file:///C:/a%23b.study"
    server, share, *rest = Path("new/share/m.study").absolute().parts[1:]
    Path("new/share").mkdir(parents=True)
    with closing(sqlite3.connect(sqlite_uri(PureWindowsPath(f"//{server}/{share}", *rest)), uri=True)) as connection:
        connection.execute("CREATE TABLE t (x)")
    assert Path("new/share/m.study").exists()
