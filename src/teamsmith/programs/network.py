"""Keeps programs that would listen on every interface in a network of their own, which has only loopback."""

import os
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

_NEW_USERS, _NEW_NETWORK = 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def isolate() -> None:
    """Move this process, which must have one thread, to a new network namespace."""
    import ctypes
    import fcntl

    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_USERS | _NEW_NETWORK):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        Path("/proc/self", name).write_text(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))


@cache
def can_isolate() -> bool:
    trial = [sys.executable, "-P", "-c", f"from {__name__} import isolate; isolate()"]
    return sys.platform == "linux" and subprocess.run(trial, capture_output=True).returncode == 0


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
