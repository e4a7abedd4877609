"""Files and objects that results are handed over in."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from teamsmith.api.source_model import input_files
from teamsmith.explorer.export import is_an_export
from teamsmith.explorer.store import read_store
from teamsmith.model.frozen import digest
from teamsmith.programs.status import extra_advice
from teamsmith.support.errors import InputError, TeamsmithError
from teamsmith.support.files import cache_folder, is_among, replacing
from teamsmith.usercode.hashing import hash_of_file

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

_PAGE_START = re.compile(r"<!doctype html>\n<!-- Written by teamsmith \((\w+)\)\. -->\n(<html lang=.*)", re.DOTALL)
_NOT_PAGES = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".mp4", ".csv", ".json", ".docx", ".xlsx", ".pptx")


def output_file(to: str | os.PathLike[str], study: Path, *, force: bool) -> AbstractContextManager[TextIO]:
    def inputs() -> set[Path]:
        if Path(to).samefile(study):
            raise InputError(f"writing to {to} would destroy it. Name another file.")
        with read_store(study) as store:
            return input_files(store, study)

    return output_beside(to, inputs, force=force)


@contextmanager
def output_beside(to: str | os.PathLike[str], inputs: Callable[[], Iterable[Path]], *, force: bool) -> Iterator[TextIO]:
    path = Path(to)
    if path.is_file():
        if is_among(path, set(inputs())):
            raise InputError(f"the model reads {to}, so writing to it would destroy an input. Name another file.")
        if path.suffix in (".study", ".mission", ".py"):
            raise InputError(f"writing to {to} would destroy it. Name another file.")
        if not (force or _is_ours(path)):
            raise InputError(
                f"{to} is not as teamsmith wrote it, so it is kept. Name another file, or give --force to replace it."
            )
    with replacing(path) as file:
        yield file
    if path.is_file() and (receipt := _receipt(path)):
        with suppress(OSError):
            receipt.write_text(hash_of_file(path))


def as_page(to: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """The same name, unless it promises another kind of file."""
    if Path(to).suffix.lower() in _NOT_PAGES:
        raise InputError(f"{to} would hold a web page. End its name with .html; a browser can print that as a PDF.")
    return to


def write_page(page: str, file: TextIO) -> None:
    """With a stamp that shows whether it has been edited."""
    first, _, rest = page.partition("\n")
    file.write(f"{first}\n<!-- Written by teamsmith ({digest(rest)[:12]}). -->\n{rest}")


def _is_ours(path: Path) -> bool:
    """An empty file has nothing to lose."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        start = file.read(1000)
        if _PAGE_START.match(start) and (page := _PAGE_START.match(start + file.read())):
            return page[1] == digest(page[2])[:12]
        file.seek(0)
        receipt = _receipt(path)
        is_edited = receipt and receipt.is_file() and receipt.read_text() != hash_of_file(path)
        return not start or (not is_edited and is_an_export(file))


def _receipt(path: Path) -> Path | None:
    """It holds the hash of what was last written there from this machine. JSON and CSV have no room for a stamp."""
    return folder / digest(str(path.resolve())) if (folder := cache_folder("written")) else None


def data_frame(data: Any, units: Mapping[str, str], columns: list[str] | None = None) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise TeamsmithError(f"a data frame needs pandas. {extra_advice('notebook')}") from None
    frame = pandas.DataFrame(data, columns=columns)
    frame.attrs["units"] = {name: unit for name, unit in units.items() if unit and name in frame}
    return frame


def plotly_figure(figure: Mapping[str, Any]) -> "Figure":
    from teamsmith.report.offline import OfflineFigure

    return OfflineFigure(figure).update_layout(template="none")
