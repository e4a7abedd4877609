"""Where the compiled kernel is kept."""

from pathlib import Path

from teamsmith import navigation
from teamsmith.support.compiling import folder_for, lean_into

CACHE = folder_for("kernel", Path(__file__).parent, Path(navigation.__file__).parent)
entry_point = lean_into(CACHE)  # for the functions that Python calls
