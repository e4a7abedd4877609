"""Files and objects that results are handed over in."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from teamsmith.model.errors import InputError, TeamsmithError
from teamsmith.model.files import replacing

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


@contextmanager
def output_file(to: str | os.PathLike[str], study: Path) -> Iterator[TextIO]:
    path = Path(to)
    if path.exists() and ((study.exists() and path.samefile(study)) or path.suffix in (".study", ".mission", ".py")):
        raise InputError(f"writing to {to} would destroy it. Name another file.")
    with replacing(path) as file:
        yield file


def data_frame(data: Any, units: Mapping[str, str]) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise TeamsmithError("a data frame needs pandas. Install teamsmith with its extra `notebook`.") from None
    frame = pandas.DataFrame(data)
    frame.attrs["units"] = {name: unit for name, unit in units.items() if unit and name in frame}
    return frame


def plotly_figure(figure: Mapping[str, Any]) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(figure).update_layout(template="none")
