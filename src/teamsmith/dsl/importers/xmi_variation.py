"""Turns ATLAS's optional components and variation groups into choices and constraints with the same designs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from teamsmith.dsl.importers.contract import Line
from teamsmith.dsl.importers.xmi_document import Node
from teamsmith.dsl.importers.xmi_notes import Notes
from teamsmith.dsl.importers.xmi_text import Item, block
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.support.errors import counted

COMPONENTS = ("subcomponents", "robots", "computers", "objectGroupings")
FIXED_HINT = "This looks like a variant that ATLAS generated. To read it as one design, add --fixed."


@dataclass(eq=False)
class Component:
    node: Node
    parent: "Component | None"
    optional: bool
    children: list["Component"] = field(default_factory=list)
    name: str = ""
    path: str = ""  # its full name in the mission
    kind: str = ""  # its keyword there

    @property
    def owner(self) -> "Component":
        return self.parent.owner if self.parent else self

    @property
    def always(self) -> bool:
        return not self.optional and (self.parent is None or self.parent.always)

    def family(self) -> Iterator["Component"]:
        yield self
        for child in self.children:
            yield from child.family()


class Group(NamedTuple):
    node: Node
    members: list[Component]
    fewest: int
    most: int

    @property
    def applies_always(self) -> bool:
        """ATLAS waives a group when the parent of its first member is absent."""
        parent = self.members[0].parent
        return parent is None or parent.always


class Variation:
    def __init__(self, mission: Node, notes: Notes, *, fixed: bool) -> None:
        self._notes = notes
        self._mission = mission
        self.robots, self.computers, self.groupings = (
            [_component(node, None, fixed) for node in mission.children(feature)] for feature in COMPONENTS[1:]
        )
        tops = (*self.robots, *self.computers, *self.groupings)
        self._all = {each.node: each for top in tops for each in top.family()}
        self._groups = list(self._read_groups(fixed))
        crowded = [group for group in self._groups if len(group.members) > group.most]
        # Generating a variant deletes what was not chosen, so no group is left with a choice to make.
        self.looks_generated = not crowded and bool(self._groups) and any(each.optional for each in self._all.values())
        if fixed and crowded:
            message = f"this is not a single design: the group allows {crowded[0].most} of its"
            message += f" {counted(len(crowded[0].members), 'member')}"
            raise MistakeError(crowded[0].node.span, message, "Import it without --fixed.")
        if fixed:
            self._groups = []
            notes.assume(mission, "this is one design (--fixed): all components are present, and groups are ignored")
        self._chosen_in: dict[Component, Group] = {}
        self._constraints: list[Group] = []
        for group in self._groups:
            self._place(group)

    def components(self, node: Node, attribute: str, *features: str) -> list[Component]:
        targets = node.targets(attribute, *(features or COMPONENTS))
        if not all(target in self._all for target in targets):
            raise MistakeError(node.span_of(attribute), f"{attribute} refers to something outside the mission's parts")
        return [self._all[target] for target in targets]

    def exclusive(self, components: Sequence[Component]) -> bool:
        """Whether a group plainly keeps any two of them from being chosen together."""
        return any(
            group.most <= 1
            and set(components) <= set(group.members)
            and all(each.parent is group.members[0].parent for each in components)
            for group in self._groups
        )

    def always_has(self, holder: Component, kind: str) -> bool:
        """Whether it plainly has such a part in every design that has it."""
        for child in holder.children:
            group = self._chosen_in.get(child)
            certain = group.members if group and group.fewest else [] if child.optional else [child]
            if certain and all(each.kind == kind or self.always_has(each, kind) for each in certain):
                return True
        return False

    def arrange(self, siblings: Sequence[Component], write: Callable[[Component], Item]) -> list[Item]:
        """A group stands where its first member did."""
        items, done = [], set[Component]()
        for component in siblings:
            if component in done:
                continue
            if group := self._chosen_in.get(component):
                members = sorted(group.members, key=lambda member: member.node.span.start)
                done.update(members)
                amount = f"{group.fewest}..{group.most}" if group.fewest < group.most else group.most
                name = " as team" if set(members) == set(self.robots) else ""
                items.append(block(f"choose {amount}{name}", group.node, items=[write(each) for each in members]))
            else:
                first, *rest = write(component)
                items.append([first._replace(text=("optional " if component.optional else "") + first.text), *rest])
        return items

    def constraints(self) -> list[Line]:
        """Needs the components' names."""
        lines = [Line(f"constraint {rule}", group.node.span) for group in self._constraints if (rule := _rule(group))]
        free = [c for c in self._all.values() if c.optional and (c.parent is None or c.parent.always)]
        empty_is_valid = all(
            group.fewest <= sum(member.always for member in group.members) <= group.most
            for group in self._groups
            if group.applies_always
        )
        if free and empty_is_valid:
            self._notes.assume(free[0].node, "as in ATLAS, a design has at least one optional component")
            lines.append(Line(f"constraint any({', '.join(each.path for each in free)})", free[0].node.span))
        return lines

    def _read_groups(self, fixed: bool) -> Iterator[Group]:
        for program in self._mission.children("mutProgram"):
            if program.text("mutAlg"):
                self._notes.omit(program, "the search algorithm is left out: give `explore` a --strategy")
            for node in program.children("mutationGroups"):
                fewest, most = node.whole("minRequiredFromGroup"), node.whole("maxRequiredFromGroup")
                if members := self.components(node, "members"):
                    yield Group(node, members, fewest, most)
                elif not fixed:
                    self._notes.omit(node, "a variation group without members is ignored")

    def _place(self, group: Group) -> None:
        members, first = group.members, group.members[0]
        narrowed = group._replace(fewest=max(0, group.fewest), most=min(group.most, len(members)))
        if narrowed.fewest > narrowed.most and group.applies_always:
            limit = f"allows at most {group.most}" if group.fewest > group.most else f"has only {len(members)}"
            message = f"there is no valid design: this group needs at least {group.fewest} members, but {limit}"
            hint = "Correct minRequiredFromGroup or maxRequiredFromGroup."
            raise MistakeError(group.node.span, message, f"{hint} {FIXED_HINT}" if self.looks_generated else hint)
        side_by_side = all(
            member.parent is first.parent
            and (member.node.feature == "objectGroupings") == (first.node.feature == "objectGroupings")
            for member in members
        )
        unclaimed = all(member.optional and member not in self._chosen_in for member in members)
        if side_by_side and unclaimed and narrowed.most >= max(1, narrowed.fewest):
            self._chosen_in |= dict.fromkeys(members, narrowed)
        else:
            self._constraints.append(narrowed)


def _component(node: Node, parent: Component | None, fixed: bool) -> Component:
    component = Component(node, parent, node.flag("mutable") and not fixed)
    component.children = [_component(each, component, fixed) for each in node.children("subcomponents")]
    return component


def _rule(group: Group) -> str:
    count, parent = f"count({', '.join(member.path for member in group.members)})", group.members[0].parent
    bounds = [f"{count} >= {group.fewest}"] if group.fewest > 0 else []
    bounds += [f"{count} <= {group.most}"] if group.most < len(group.members) else []
    rule = f"{count} == {group.most}" if group.fewest == group.most else " and ".join(bounds)
    if parent is None or parent.always or not rule:
        return rule
    return f"not {parent.path}" if group.fewest > group.most else f"{parent.path} implies ({rule})"
