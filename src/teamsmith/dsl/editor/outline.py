"""Reads text that is half typed. The grammar stops at the first mistake; this gives each word its likeliest role."""

import re
from dataclasses import dataclass, field
from typing import Literal

from teamsmith.dsl.syntax.source import Source
from teamsmith.dsl.syntax.vocabulary import (
    CLAUSES,
    CONNECTIVES,
    CONTENTS,
    CRITERIA,
    EFFECTS,
    FLOWS,
    FORMS,
    HAVE_SETTINGS,
    MARKS,
    RESERVED,
    SPELLINGS,
)
from teamsmith.model.units import UNITS

Role = Literal[
    "comment", "text", "number", "unit", "sign", "mark", "keyword", "name", "base", "clause", "property", "value"
]

_NAME_FILES = ("import", "map", "building")
_TOKEN = re.compile(
    r'(?P<comment>#.*)|(?P<text>"[^"\n]*"?)|(?P<number>\d[\d_]*(?:\.(?!\.)\d*)?(?:[eE][-+]?\d+)?|\.\d+)'
    r"|(?P<value>[^\W\d]\w*(?:\[\d+\](?=\.))?(?:\.(?!\.)\w*)*)|(?P<sign>\.\.|[<>=!]=|\S)"
)
_UNIT = re.compile(r"[ \t]*(?P<unit>(?P<first>[%°]|[^\W\d]+\b)(?:[/*·^]-?\w*)*)")


@dataclass(eq=False)
class Entry:
    """A statement, or the file that holds them."""

    kind: str
    source: Source
    start: int = 0
    parent: "Entry | None" = None
    name: "Token | None" = None
    base: str = ""
    value: str = ""  # its first token: a goal's action, or an import's path

    @property
    def label(self) -> str:
        return self.name.text if self.name else ""


@dataclass
class Token:
    role: Role
    text: str
    start: int
    end: int
    block: Entry  # the one that is open after it
    entry: Entry | None = None  # the statement whose heading it is in
    head: str = ""  # the property or clause that it gives a value to
    depth: int = 0  # brackets that are open after it

    @property
    def wants_value(self) -> bool:
        if self.role == "keyword":
            return self.entry is not None and self.entry.kind in (*CRITERIA, *EFFECTS, "choose")
        if self.role == "sign":
            return self.text not in (")", "]", "}") and (self.text != "{" or self.depth > 0)
        return self.role == "clause" or self.text in CONNECTIVES or (self.text, self.block.kind) == ("any", "fault")


@dataclass
class Outline:
    source: Source
    file: Entry
    tokens: list[Token] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    def token_at(self, offset: int) -> Token | None:
        """A cursor at the end of a word is still on it."""
        touching = [token for token in self.tokens if token.start <= offset <= token.end and token.role != "sign"]
        return touching[-1] if touching else None


def read_outline(source: Source) -> Outline:
    reader, text, offset = _Reader(source), source.text, 0
    while match := _TOKEN.search(text, offset):
        reader.take(match.lastgroup, *match.span())  # type: ignore[arg-type]
        offset = match.end()
        unit = _UNIT.match(text, offset) if match.lastgroup == "number" or match[0] == ")" else None
        if unit and unit["first"] in UNITS:
            reader.take("unit", *unit.span("unit"))
            offset = unit.end()
    return reader.outline


class _Reader:
    def __init__(self, source: Source) -> None:
        self.outline = Outline(source, Entry("file", source))
        self._text = source.text
        self._last = Token("sign", "}", 0, 0, self.outline.file)

    def take(self, role: Role, start: int, end: int) -> None:
        last = self._last
        token = Token(role, self._text[start:end], start, end, last.block, last.entry, last.head, last.depth)
        self.outline.tokens.append(token)
        if role == "comment":
            return
        if role == "sign":
            self._sign(token)
        elif role == "value":
            self._word(token, on_new_line="\n" in self._text[last.end : start])
        if token.entry and token.entry is last.entry and not token.entry.value and last.text in ("=", "import"):
            token.entry.value = token.text
        self._last = token

    def _sign(self, token: Token) -> None:
        if token.text in ("(", "[") or (token.text == "{" and self._last.text == "in"):
            token.depth += 1
        elif token.text in (")", "]") or (token.text == "}" and token.depth and token.head == "in"):
            token.depth = max(0, token.depth - 1)
        elif token.text == "{":
            token.block = token.entry or Entry("", self.outline.source, token.start, token.block)
            token.entry, token.head, token.depth = None, "", 0
        elif token.text == "}":
            token.entry, token.block = token.block, token.block.parent or token.block
            token.head, token.depth = "", 0

    def _word(self, token: Token, *, on_new_line: bool) -> None:
        last, entry, word = self._last, token.entry, SPELLINGS.get(token.text, token.text)
        following = self._text[token.end : token.end + 80].lstrip(" \t")
        in_fault = token.block.kind == "fault"
        # As a property, `type` has text after it.
        is_keyword = word in EFFECTS if in_fault else word in FORMS and (word in _NAME_FILES or following[:1] != '"')
        is_keyword &= not (token.block.kind in HAVE_SETTINGS and word in CONTENTS["world"])  # such as `level 2`
        if is_keyword and on_new_line and not (token.depth and following[:1] in ",)}"):
            self._begin(token, word)  # whatever was left unfinished above
        elif entry and not on_new_line and self._is_name(token, entry, following):
            token.role, entry.name = "name", token
        elif entry and last.text == ":" and entry.kind not in CRITERIA and not on_new_line:
            token.role, entry.base = "base", word
        elif last.wants_value or token.depth or word in CONNECTIVES or (last.role == "property" and not on_new_line):
            token.role = "value"
        elif entry and word in CLAUSES and self._fits(word, entry):
            token.role, token.head = "clause", word
        elif word in MARKS:
            token.role, token.entry, token.head = "mark", None, ""
        elif is_keyword:
            self._begin(token, word)
        elif re.match(r"at\b", following):
            site = self._begin(token, "object" if token.block.kind == "objects" else "site")
            token.role, site.name = "name", token
        else:
            token.role, token.entry, token.head = "property", None, word

    def _is_name(self, token: Token, entry: Entry, following: str) -> bool:
        if entry.kind in CRITERIA:
            return self._last.role == "keyword" and following.startswith(":")
        if entry.kind == "choose":
            return self._last.text == "as"
        takes_name = entry.kind in FORMS and entry.kind not in FLOWS
        return self._last.role == "keyword" and takes_name and token.text not in RESERVED

    @staticmethod
    def _fits(clause: str, entry: Entry) -> bool:
        """`default` is a parameter's clause, and elsewhere the mark of the next statement."""
        return entry.kind in EFFECTS or (entry.kind in FORMS and clause in FORMS[entry.kind].parts)

    def _begin(self, token: Token, kind: str) -> Entry:
        entry = Entry(kind, self.outline.source, token.start, token.block)
        token.role, token.entry, token.head, token.depth = "keyword", entry, "", 0
        self.outline.entries.append(entry)
        return entry
