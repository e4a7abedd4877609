"""What the words of a file stand for, given the files that it imports."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from teamsmith.dsl.checks.faults import AMOUNTS, TIMING
from teamsmith.dsl.checks.inheritance import ROOT_KINDS
from teamsmith.dsl.checks.placement import HEADING, PLACE
from teamsmith.dsl.editor.outline import Entry, Outline, Token, read_outline
from teamsmith.dsl.readers.imports import locate_import
from teamsmith.dsl.syntax.nodes import Text
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.dsl.syntax.vocabulary import CONTENTS, CRITERIA, EFFECTS, PROPERTIES
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.metrics import ROBOT_RESULTS, part_results
from teamsmith.goals.monitor import COMMON_RESULTS
from teamsmith.model import limits
from teamsmith.model.properties import Property, Slot, slots
from teamsmith.support.errors import InputError

_CLAUSE_RULES = {"at": PLACE, "from": PLACE, "to": PLACE, "facing": HEADING, "during": TIMING["for"][1]}


@lru_cache(maxsize=64)
def _outline(name: str, text: str) -> Outline:
    return read_outline(Source(name, text))


def imported_path(entry: Entry) -> Path | None:
    with suppress(MistakeError):
        name = Text(Span(entry.source, entry.start, entry.start), entry.value.strip('"'))
        return locate_import(name, Path(entry.source.name).parent)
    return None


class Project:
    def __init__(self, source: Source, read_file: Callable[[Path], Source]) -> None:
        self.outline = _outline(source.name, source.text)
        self.entries = list(self.outline.entries)
        self.imports: dict[Path, Entry] = {}  # each file, with the line of this one that leads to it
        own = Path(source.name).resolve()
        pending = [(entry, entry) for entry in self.entries if entry.kind == "import"]
        while pending and len(self.imports) <= limits.IMPORTED_FILES:
            entry, origin = pending.pop(0)
            if (path := imported_path(entry)) and path.resolve() not in (own, *self.imports):
                self.imports[path.resolve()] = origin
                with suppress(InputError):
                    entries = _outline(str(path), read_file(path).text).entries
                    self.entries += entries
                    pending += [(each, origin) for each in entries if each.kind == "import"]

    @property
    def mission(self) -> Entry | None:
        return next((entry for entry in self.outline.entries if entry.kind == "mission"), None)

    def named(self, *kinds: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.name and entry.kind in kinds]

    def lineage(self, entry: Entry) -> list[Entry]:
        """It, and the types that it extends."""
        types, found = {each.label: each for each in self.named("type")}, [entry]
        while (base := types.get(found[-1].base)) and base not in found:
            found.append(base)
        return found

    def kind_of(self, entry: Entry) -> str:
        """For a type, the kind of thing that it describes."""
        if entry.kind != "type":
            return entry.kind
        root = self.lineage(entry)[-1].base
        return root if root in ROOT_KINDS else "robot"

    def keywords(self, block: Entry) -> tuple[str, ...]:
        if block.kind in ("choose", "option") and block.parent:
            return self.keywords(block.parent)
        return CONTENTS.get(self.kind_of(block), ())

    def properties(self, block: Entry) -> dict[str, Slot]:
        kind = self.kind_of(block)
        return (
            slots(ACTIONS[block.value].Options)
            if kind == "goal" and block.value in ACTIONS
            else PROPERTIES.get(kind, {})
        )

    def rule_for(self, token: Token) -> Property | None:
        """Of the property or clause that the token is in."""
        if token.entry is None:
            slot = self.properties(token.block).get(token.head)
            return slot.rule if slot else None
        if token.entry.kind in EFFECTS:
            word, unit = AMOUNTS.get(token.entry.kind, (None, ""))
            if token.head == word:
                return Property("How much", unit, energy=unit == "J")
            timing = TIMING.get("for" if token.head == "during" else token.head)
            return timing[1] if timing else None
        return _CLAUSE_RULES.get(token.head)

    def outer_names(self) -> list[Entry]:
        """Those that a formula can read without a dot."""
        hidden = ("mission", "type", "property", "result", "onboard", *CRITERIA)
        return [entry for entry in self.entries if entry.name and entry.kind not in hidden and not _owner(entry)]

    def find(self, name: str) -> Entry | None:
        return next((entry for entry in self.outer_names() if entry.label == name.partition("[")[0]), None)

    def inside(self, entry: Entry) -> list[Entry]:
        """What a dot can reach: a robot's own and inherited parts, or those of a group's members."""
        reached = [entry]
        for holder in reached:
            bases = [each for each in self.named("type") if each.label == holder.base] if holder.base else []
            children = [each for each in self.entries if each.parent is holder]
            reached += [each for each in (*children, *bases) if each not in reached]
        return [each for each in reached[1:] if each.name and each.kind != "type"]

    def members(self, owner: str) -> list[Entry]:
        entry = self.find(owner)
        holders = [entry] if entry else self.named("robot") if owner == "team" else []
        return [inner for holder in holders for inner in self.inside(holder) if inner.kind != "robot"]

    def results(self, owner: str) -> dict[str, str]:
        """Each with its unit."""
        entry = self.find(owner)
        if entry and entry.kind == "goal":
            return {**COMMON_RESULTS, **(ACTIONS[entry.value].results if entry.value in ACTIONS else {})}
        has_robots = any(each.kind == "robot" for each in (entry, *self.inside(entry))) if entry else owner == "team"
        return dict(ROBOT_RESULTS) if has_robots else dict.fromkeys(part_results(entry.kind if entry else ""), "")

    def declaration(self, token: Token, offset: int) -> Entry | None:
        """Of the part of a dotted name that the offset is in."""
        if token.role == "name":
            return token.entry
        if token.role == "base":
            return next((entry for entry in self.named("type") if entry.label == token.text), None)
        if token.role != "value":
            return None
        parts, index = token.text.split("."), token.text.count(".", 0, offset - token.start)
        inner = (entry for entry in self.members(parts[0]) if index and entry.label == parts[index])
        return next(inner, None) or self.find(parts[0])


def _owner(entry: Entry) -> Entry | None:
    """The robot, computer or type that it is a part of. An algorithm's name stands alone."""
    parent = entry.parent if entry.kind != "algorithm" else None
    while parent and parent.kind not in ("robot", "computer", "type"):
        parent = parent.parent
    return parent
