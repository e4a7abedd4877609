"""Writes a tree of features as nested options, and as flat ones with constraints where it is too deep."""

from collections.abc import Mapping

from teamsmith.dsl.importers.contract import Line
from teamsmith.dsl.importers.features import Feature, FeatureGroup
from teamsmith.dsl.importers.naming import Names
from teamsmith.model import limits

INDENT = "  "


class TreeWriter:
    """`lines` holds the options, and `rules` the constraints that say what their nesting cannot."""

    def __init__(self, root: Feature, names: Names, costs: Mapping[str, str]) -> None:
        self._names = names
        self._costs = costs
        self.lines: list[Line] = []
        self.rules: list[Line] = []
        self._nested(root, "option", 1)

    def _nested(self, feature: Feature, keyword: str, depth: int) -> None:
        """`depth` is the number of braces that are open."""
        if not feature.groups:
            self._leaf(feature, keyword, depth)
            return
        self._add(depth, f"{keyword} {self._names[feature.name]} {{", feature)
        if feature.name in self._costs:
            self._add(depth + 1, f"cost {self._costs[feature.name]}", feature)
        # Going on takes this block, a group's, a member's, and that of a cost in the member.
        if depth + 4 > limits.NESTING:
            self._flat(feature, depth + 1)
        else:
            for group in feature.groups:
                self._group(feature, group, depth + 1)
        self._add(depth, "}", feature)

    def _group(self, owner: Feature, group: FeatureGroup, depth: int) -> None:
        if group.kind != "choice":
            for member in group.members:
                self._nested(member, "option" if group.kind == "mandatory" else "optional option", depth)
            return
        minimum = min(group.minimum, group.maximum)
        if minimum < group.minimum:
            self._rule(f"not {self._names[owner.name]}  # its group {group.span.text} has too few members", group)
        self._add(depth, f"choose {minimum}{f'..{group.maximum}' if minimum < group.maximum else ''} {{", group)
        for member in group.members:
            self._nested(member, "option", depth + 1)
        self._add(depth, "}", group)

    def _flat(self, top: Feature, depth: int) -> None:
        """The order stays that of the tree, which keeps the diagram of valid designs small."""
        self._add(depth, "# Too deep to nest: constraints below tie these to their parents.", top)
        for feature in top.family():
            if feature is not top:
                self._leaf(feature, "optional option", depth)
            for group in feature.groups:
                self._tie(self._names[feature.name], group)

    def _tie(self, owner: str, group: FeatureGroup) -> None:
        members = [self._names[member.name] for member in group.members]
        for member in members:
            self._rule(f"{member} {'iff' if group.kind == 'mandatory' else 'implies'} {owner}", group)
        if group.kind == "choice" and group.minimum:
            self._rule(f"{owner} implies count({', '.join(members)}) >= {group.minimum}", group)
        if group.maximum < len(members):
            self._rule(f"count({', '.join(members)}) <= {group.maximum}", group)

    def _leaf(self, feature: Feature, keyword: str, depth: int) -> None:
        cost = f" {{ cost {self._costs[feature.name]} }}" if feature.name in self._costs else ""
        self._add(depth, f"{keyword} {self._names[feature.name]}{cost}", feature)

    def _add(self, depth: int, text: str, origin: Feature | FeatureGroup) -> None:
        self.lines.append(Line(INDENT * depth + text, origin.span))

    def _rule(self, text: str, origin: FeatureGroup) -> None:
        self.rules.append(Line(f"{INDENT}constraint {text}", origin.span))
