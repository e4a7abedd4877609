"""A plotly figure that is saved without a network."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import plotly.io
from plotly.graph_objects import Figure


class OfflineFigure(Figure):  # type: ignore[misc]
    def to_image(self, *arguments: Any, **options: Any) -> Any:
        with _without_mathjax():
            return super().to_image(*arguments, **options)

    def write_image(self, *arguments: Any, **options: Any) -> None:
        with _without_mathjax():
            super().write_image(*arguments, **options)


@contextmanager
def _without_mathjax() -> Iterator[None]:
    """Plotly's exporter fetches it unless it is given a file. These plots have no formulas, so an empty one does."""
    defaults = plotly.io.defaults
    with TemporaryDirectory() as folder:
        (empty := Path(folder) / "mathjax.js").touch()
        own, defaults.mathjax = defaults.mathjax, defaults.mathjax or str(empty)
        try:
            yield
        finally:
            defaults.mathjax = own
