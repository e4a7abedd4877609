"""Tells a user's own files from those of Python, teamsmith and installed packages."""

import os
import sys
import sysconfig
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


class Ownership:
    """For a model in that folder. A bundled mission owns its files, though they are installed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._start = os.path.join(folder, "")  # noqa: PTH118 - it ends in a separator
        standard = {Path(os.__file__).parent, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib"))}
        standard |= {Path(sys.base_exec_prefix, "DLLs"), Path(sysconfig.get_config_var("DESTSHARED") or _PACKAGE)}
        by_pip = {Path(entry).absolute() for entry in sys.path if next(Path(entry).glob("*.dist-info"), None)}
        libraries = {each for path in (_PACKAGE, *standard, *by_pip) for each in (path, path.resolve())}
        self._libraries = tuple(os.path.join(each, "") for each in libraries)  # noqa: PTH118
        self._libraries_within = tuple(each for each in self._libraries if not self._start.startswith(each))

    def owns(self, filename: str) -> bool:
        if filename.startswith(self._start):
            libraries, rest = self._libraries_within, filename[len(self._start) - 1 :]
        else:
            libraries, rest = self._libraries, filename
        is_installed = filename.startswith(libraries) or any(part in rest for part in _INSTALLED)
        return not is_installed and os.path.isabs(filename)  # noqa: PTH117 - this is asked of every module
