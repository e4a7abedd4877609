"""Small missions for the suites, each in its test's own folder."""

import textwrap
from pathlib import Path

import pytest

from teamsmith.api.mission import Mission, load


class Suite:
    @pytest.fixture(autouse=True)
    def _in_own_folder(self, tmp_path: Path) -> None:
        self._folder = tmp_path

    def _load(self, body: str, code: str = "pass", duration: str = "1 s") -> Mission:
        """`code` is the body of the algorithm's class."""
        header = "from teamsmith.algorithm import Algorithm\n\nclass Only(Algorithm):\n"
        (self._folder / "logic.py").write_text(
            header + textwrap.indent(textwrap.dedent(code), "    "), encoding="utf-8"
        )
        model = f'mission m {{ duration {duration}\n{body}\nalgorithm only = "logic.py:Only"\n}}\n'
        (self._folder / "m.mission").write_text(model, encoding="utf-8")
        return load(self._folder / "m.mission")
