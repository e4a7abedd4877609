"""Gives the things in a building names that the language accepts, each only once."""

from collections import Counter
from collections.abc import Sequence

from teamsmith.dsl.readers.cells import joined_words
from teamsmith.dsl.syntax.vocabulary import is_name
from teamsmith.support.errors import listed


def as_name(text: str, kind: str) -> str:
    """Empty if the text has no letter or digit."""
    if is_name(text):
        return text
    words = joined_words(text)
    return words if is_name(words) or not words else f"{kind}_{words}"


class Names:
    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._last_number: Counter[str] = Counter()
        self._respelled: list[str] = []
        self._repeated: list[str] = []
        self._made_up: list[str] = []

    def claim(self, texts: Sequence[str], kind: str, nameless: str = "") -> list[str]:
        """Valid names go first, so that no name that we make displaces one that the file has."""
        names = [""] * len(texts)
        for index, text in enumerate(texts):
            if is_name(text) and text not in self._taken:
                names[index] = text
                self._taken.add(text)
        return [name or self._new(text, kind, nameless or kind) for name, text in zip(names, texts, strict=True)]

    def remarks(self) -> list[str]:
        changes = {
            "Names are respelled to fit the language": self._respelled,
            "Names that were already taken are numbered": self._repeated,
            "Names are made up where there were none": self._made_up,
        }
        return [f"{change}: {listed(names, most=4)}." for change, names in changes.items() if names]

    def _new(self, text: str, kind: str, nameless: str) -> str:
        wanted = as_name(text, kind)
        name, stem = wanted, wanted or (kind if text else nameless)
        while not name or name in self._taken:
            self._last_number[stem] = max(self._last_number[stem] + 1, 2 if wanted else 1)
            name = f"{stem}_{self._last_number[stem]}"
        self._taken.add(name)
        if not wanted:
            self._made_up.append(name)
        else:
            (self._respelled if name == wanted else self._repeated).append(f"{kind} {text[:60]!r} is {name}")
        return name
