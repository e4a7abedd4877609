"""Finds ActiveMQ, and runs a private broker."""

import os
import re
import shutil
import socket
import time
import zipfile
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from teamsmith.middleware.broker import Address
from teamsmith.programs.network import free_ports
from teamsmith.programs.program import Program
from teamsmith.programs.status import Status, extra_advice
from teamsmith.support.errors import InputError

_SETTING = "TEAMSMITH_ACTIVEMQ"
_LOOPBACK = "127.0.0.1"
_START_SECONDS = 60.0
_JAVA_OPTIONS = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
_BROKER_OPTIONS = "useJmx=false&persistent=false&advisorySupport=false&useShutdownHook=false"
_LOGGING = """\
log4j.rootLogger=WARN, console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
"""


def broker_status() -> Status:
    """Whether `--middleware activemq` can work. It starts nothing."""
    try:
        client = f"stomp.py {version('stomp.py')}"
    except PackageNotFoundError:
        return Status("activemq", False, "the package stomp.py is not installed", extra_advice("activemq"))
    if not (jar := _jar()):
        where = f"where {_SETTING} points" if os.environ.get(_SETTING) else "on PATH"
        advice = f"Install it (on Debian: apt install activemq), or set {_SETTING} to its folder."
        return Status("activemq", False, f"there is no ActiveMQ {where}; {client} can reach one elsewhere", advice)
    if not _java():
        return Status("activemq", False, "ActiveMQ needs Java", "Put java on PATH, or set JAVA_HOME.")
    return Status("activemq", True, f"ActiveMQ {_version(jar)}, {client}")


class PrivateBroker:
    """It listens on loopback only, and keeps nothing. Always `close` it."""

    def __init__(self) -> None:
        status, jar, java = broker_status(), _jar(), _java()
        if not (status.usable and jar and java):
            raise InputError(f"a private broker cannot be started: {status.detail}. {status.advice}")
        self.address = Address(_LOOPBACK, free_ports(1)[0])
        self._program = Program("ActiveMQ", _START_SECONDS)
        try:
            self._start(java, jar)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._program.close()

    def _start(self, java: str, jar: Path) -> None:
        """Not through its script, which reads the system's settings and may switch to another user."""
        folder = self._program.folder
        (folder / "log4j.properties").write_text(_LOGGING)
        places = {"home": jar.parent.parent, **dict.fromkeys(("base", "conf", "data", "classpath"), folder)}
        settings = [f"-Dactivemq.{name}={place}" for name, place in places.items()]
        # Without tcpNoDelay, the second line of an answer waits 40 ms.
        broker = f"broker:({self.address}?transport.tcpNoDelay=true)?{_BROKER_OPTIONS}"
        self._program.start([java, *_JAVA_OPTIONS, *settings, "-jar", jar, "start", broker], talks=False)
        deadline = time.monotonic() + _START_SECONDS
        while not self._listens():
            if not self._program.running:
                raise self._program.ended()
            if time.monotonic() > deadline:
                raise self._program.failure(f"has not started within {_START_SECONDS:g} s")
            time.sleep(0.05)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((self.address.host, self.address.port)) == 0


def _jar() -> Path | None:
    """The setting names ActiveMQ's folder, or its script."""
    if not (named := os.environ.get(_SETTING) or shutil.which("activemq")):
        return None
    path = Path(named).resolve()
    prefix = path.parent.parent
    homes = [prefix, prefix / "share" / "activemq", prefix / "libexec"] if path.is_file() else [path]
    return next(filter(Path.is_file, (home / "bin" / "activemq.jar" for home in homes)), None)


def _java() -> str | None:
    home = os.environ.get("JAVA_HOME")
    return (home and shutil.which(str(Path(home, "bin", "java")))) or shutil.which("java")


def _version(jar: Path) -> str:
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(jar) as archive:
        if match := re.search(rb"Implementation-Version: *([\w.-]+)", archive.read("META-INF/MANIFEST.MF")):
            return match[1].decode()
    return "of an unknown version"
