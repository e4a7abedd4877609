"""The manual's pages, the examples in them, and how a reader follows those."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"^teamsmith (.*)$", re.MULTILINE)
# Other programs, a change to the user's shell, a file of the reader's own, or many minutes.
NEEDS_MORE = re.compile(r"--simulator|--scheduler|--install|ward\.m|team\.m|cart\.|missions/|explore survivability")
_TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
TAUGHT = set(re.findall(r"\w+|[%°]", " ".join(re.findall(r"```.*?```|`[^`\n]+`|\n::: \S+", _TEXT, re.DOTALL))))


class Block(NamedTuple):
    language: str
    text: str
    file: str | None  # that a comment on its first line names
    line: int

    def save(self):
        Path(self.file).parent.mkdir(exist_ok=True)
        Path(self.file).write_text(self.text, encoding="utf-8")


def blocks(page):
    """Less those that are included from examples/, which have tests of their own."""
    text = page.read_text(encoding="utf-8")
    for found in re.finditer(r"^```(\w+)\n(?:# ([\w/]+\.\w+)\n)?(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if not found[3].startswith("{% include"):
            yield Block(found[1], found[3], found[2], text.count("\n", 0, found.start()) + 1)


def follow(page, cli):
    """A `diff` block edits the file that it names, and a `text` block is part of what was printed before it."""
    printed = None
    for block in blocks(page):
        if block.file:
            block.save()
        elif block.language == "diff":
            _apply(block.text)
        elif block.language == "text" and printed:
            assert [line for line in block.text.splitlines() if line.strip() not in printed] == [], printed
        printed = None
        for command in COMMAND.findall(block.text) if block.language == "sh" else ():
            arguments = shlex.split(command, comments=True)
            if NEEDS_MORE.search(command):
                assert cli(*arguments, "--help").code == 0, command  # which still refuses an unknown option
                printed = None
                continue
            if "yard" in command and arguments[0] != "new" and not Path("yard").exists():
                cli("new", "yard"), cli("explore", "yard")
            done = cli(*arguments)
            assert done.code in (0, 3), f"{command}\n{done.err}"
            printed = (printed or "") + done.out


def _apply(diff):
    header, *lines = diff.splitlines(keepends=True)
    file = Path(header.removeprefix("--- ").strip())
    old, new = ("".join(line[1:] or line for line in lines if line[0] != mark) for mark in "+-")
    text = file.read_text(encoding="utf-8")
    assert not old or text.count(old) == 1, old
    file.write_text(text.replace(old, new) if old else text + new, encoding="utf-8")
