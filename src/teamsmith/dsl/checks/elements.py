"""Checks robots, parts, places and algorithms, and the groups that they are chosen from."""

from dataclasses import dataclass, replace

from teamsmith.dsl.checks.buildings import add_building, enclose
from teamsmith.dsl.checks.copies import check_plots, varying_count
from teamsmith.dsl.checks.data_files import fill_listed_place, read_data_file
from teamsmith.dsl.checks.flows import check_flow, check_motion
from teamsmith.dsl.checks.inheritance import Types
from teamsmith.dsl.checks.named_code import check_algorithm, check_code
from teamsmith.dsl.checks.placement import check_placement
from teamsmith.dsl.checks.properties import check_count, check_properties
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Draft, Scope, Symbol, Typed
from teamsmith.dsl.syntax.nodes import Node, Phrase, Statement, Word, range_ends
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import (
    AREAS,
    EXAMPLES,
    FLOWS,
    LINES,
    LISTS,
    MISSION_WIDE,
    PARTS,
    PROPERTIES,
    a,
    check_form,
)
from teamsmith.model import limits
from teamsmith.model.expressions import Constant, Expression, call
from teamsmith.model.geometry import Shape
from teamsmith.model.mission import Fleet, Group
from teamsmith.support.errors import ModelError, counted

Paths = tuple[str, ...]

_OWNERS = ("robot", "computer", *LISTS)


@dataclass(slots=True)
class Spot:
    """Where in the model a statement stands."""

    context: str
    parent: Draft | None = None
    owner: str = ""
    prefix: str = ""


class ElementChecker:
    def __init__(self, scope: Scope, types: Types, *, complete: bool = True) -> None:
        """Without `complete`, properties may be missing, as they may in a type."""
        self._scope = scope
        self._types = types
        self._complete = complete
        self._robots = self._choices = 0
        self.groups: list[Group] = []
        self.fleets: list[Fleet] = []
        self.rules: dict[Span, Expression] = {}  # constraints that tie copies to a parameter

    def check(self, statement: Statement, spot: Spot, *, member: bool = False) -> Draft | None:
        if statement.implicit and spot.context == "objects":
            statement = replace(statement, keyword=Word(statement.keyword.span, "object"))
        with self._scope.problems.caught():
            return self._check(statement, spot, member)
        if statement.name:
            self._scope.symbols.setdefault(spot.prefix + statement.label, Symbol("", statement.span, broken=True))
        return None

    def _check(self, statement: Statement, spot: Spot, member: bool) -> Draft | None:
        kind, mark = statement.kind, statement.mark
        check_form(statement, spot.context)
        if kind in MISSION_WIDE or (kind in ("world", "property", "map", "building", *FLOWS) and (member or mark)):
            raise MistakeError(statement.keyword.span, f"{a(kind)} cannot be chosen or left out", "Move it outside.")
        if mark and (mark.text == "optional") == member:
            message = "only a member of a group can be its default" if not member else "a group's members are optional"
            raise MistakeError(mark.span, message, f"Remove '{mark.text}'.")
        if kind == "property":
            self._own_property(statement, spot)
        elif kind == "world":
            check_properties(self._scope, _without("origin", statement), PROPERTIES["world"])
            inside = replace(spot, context="world")
            for inner in statement.statements:
                self.check(inner, inside)
        elif kind == "map":
            self._map(statement, spot)
        elif kind in FLOWS:
            nameless = Statement(statement.keyword, Word(statement.span, f"the {kind}"))
            check_flow(self._scope, statement, self._declare(nameless, spot, is_choice=False))
        elif kind == "building":
            add_building(self._scope, statement, lambda made, parent: self._declare(made, _within(spot, parent), False))
        elif kind == "rows":
            return self._rows(statement, spot, is_choice=member or mark is not None)
        elif kind in AREAS and statement.clause("from"):
            return self._drawn_area(statement, spot, is_choice=member or mark is not None)
        elif statement.copies and kind == "region":
            self._plots(statement, spot, is_choice=member or mark is not None)
        elif statement.copies and not member and not mark:
            self._fleet(statement, spot, statement.label)
        elif statement.copies:
            bundle = Statement(Word(statement.keyword.span, "option"), statement.name, mark)
            option = self.check_sound(bundle, spot, is_choice=True)
            self._fleet(replace(statement, mark=None), replace(spot, parent=option), "")
            return option
        elif kind == "choose" and not member:
            self._group(statement, spot)
        else:
            return self.check_sound(statement, spot, is_choice=member or mark is not None)
        return None

    def check_sound(self, statement: Statement, spot: Spot, *, is_choice: bool) -> Draft:
        """An element whose form is known to be right."""
        if statement.kind == "choose":
            if statement.name is None:
                raise MistakeError(statement.span, "a group inside a group needs a name", EXAMPLES["choose"])
            option = Word(statement.keyword.span, "option")
            statement = Statement(option, statement.name, body=(replace(statement, name=None),))
        whole = False
        with self._scope.problems.caught():
            statement = self._types.expand(statement)
            whole = True
        draft = self._declare(statement, spot, is_choice)
        self._scope.symbols[draft.path].broken = not whole
        if statement.mark and statement.mark.text == "optional":
            self._offer("", spot, (0, 1), (draft.path,), defaults=())
        if draft.kind in ("algorithm", "onboard", "layout"):
            statement = self._code(statement, draft)
        else:
            known = PROPERTIES.get(draft.kind, {})
            own = _without("feature", statement) if draft.kind in LISTS else statement
            checked = check_properties(self._scope, own, known, complete=self._complete and whole)
            draft.properties, draft.spans = checked
            if draft.kind not in LISTS:
                check_placement(self._scope, statement, draft)
            if draft.kind == "object":
                check_motion(self._scope, draft)
        inside = Spot(spot.context if draft.kind == "option" else draft.kind, draft, spot.owner, spot.prefix)
        if draft.kind in _OWNERS:
            inside = replace(inside, owner=draft.path, prefix="" if draft.kind in LISTS else f"{draft.path}.")
        if draft.kind == "level" and "shape" in draft.properties:
            enclose(draft, self._declare(Statement(Word(statement.span, "wall")), inside, is_choice=False))
        if draft.kind in LISTS and statement.clause("from"):
            self._scope.symbols[draft.path].broken = True  # until its file has been read
            self._listed_places(statement, inside)
            self._scope.symbols[draft.path].broken = False
        for inner in statement.statements:
            self.check(inner, inside)
        return draft

    def _code(self, statement: Statement, draft: Draft) -> Statement:
        """`algorithm x = CODE by ROBOTS` is short for one with no central code and one `onboard` in it."""
        code, robots = "", statement.clause("by")
        if draft.kind == "algorithm" and robots:
            word, name = (Word(statement.span, text) for text in ("onboard", "onboard"))
            own = Statement(
                word, name, value=statement.value, clauses=statement.clauses, body=tuple(statement.properties)
            )
            statement = replace(statement, body=(own, *statement.statements))
        elif statement.value:
            check = check_algorithm if draft.kind == "algorithm" else check_code
            code, draft.own_properties = check(self._scope, statement.value, statement.properties)
        else:
            for phrase in statement.properties:
                hint = "Move it into an onboard's block."
                message = "this algorithm has no central code to take a setting"
                self._scope.problems.error(phrase.word.span, message, hint)
        draft.properties["code"] = Typed((Constant(value=code),), "text")
        if draft.kind == "onboard" and robots:
            self._scope.onboard.append((draft, robots))
        return statement

    def _declare(self, statement: Statement, spot: Spot, is_choice: bool) -> Draft:
        kind, name = statement.kind, statement.label
        if kind in LINES and statement.name is None:
            if is_choice:
                raise MistakeError(statement.span, f"a {kind} that is a choice needs a name", f"{kind} north from ...")
            name = f"{kind} {len(self._scope.drafts) + 1}"
        parent = spot.parent.path if spot.parent else ""
        is_nested = kind == "onboard" or (kind == "reliability" and spot.context in PARTS)
        path = name if kind == "algorithm" else f"{parent}.{name}" if is_nested else spot.prefix + name
        draft = Draft(kind, name, path, parent, spot.owner, path if is_choice else _gate(spot), statement.span)
        self._scope.declare(path, Symbol(kind, statement.span, members=[draft]))
        self._scope.drafts.append(draft)
        draft.add_to(spot.parent)
        self._robots += kind == "robot"
        self._choices += is_choice
        _limit(len(self._scope.drafts), limits.ELEMENTS, "elements", draft)
        _limit(self._robots, limits.ROBOTS, "robots", draft)
        _limit(self._choices, limits.CHOICES, "choices", draft)
        return draft

    def _group(self, statement: Statement, spot: Spot) -> None:
        assert statement.value
        check_properties(self._scope, statement, {})
        symbol = Symbol("choose", statement.span)
        if statement.name:
            with self._scope.problems.caught():
                self._scope.declare(spot.prefix + statement.label, symbol)
        checked = [(inner, self.check(inner, spot, member=True)) for inner in statement.statements]
        symbol.members = [draft for _, draft in checked if draft]
        symbol.broken = len(symbol.members) < len(checked) or any(self._is_broken(each) for each in symbol.members)
        if (bounds := self._bounds(statement.value)) is None:
            return
        minimum, maximum = bounds
        if maximum > len(checked) or not checked:
            message = f"cannot choose {statement.value.span.text} of {counted(len(checked), 'member')}"
            raise MistakeError(statement.value.span, message, "Add members to the group, or choose fewer.")
        members = tuple(draft.path for draft in symbol.members)
        marked = [draft.path for inner, draft in checked if draft and inner.mark]
        if len(marked) > maximum:
            raise MistakeError(statement.value.span, f"{len(marked)} members are marked default, which is too many")
        defaults = (*marked, *(path for path in members if path not in marked))[: max(minimum, len(marked))]
        if len(members) >= max(1, minimum):  # the others have had their errors
            self._offer(statement.name.text if statement.name else "", spot, bounds, members, defaults)

    def _fleet(self, statement: Statement, spot: Spot, group_name: str) -> None:
        assert statement.copies
        symbol = Symbol("choose", statement.span, broken=True)
        if group_name:
            self._scope.declare(group_name, symbol)
        counts = varying_count(self._scope, statement.copies)
        bounds = counts.bounds if counts else self._bounds(statement.copies)
        if bounds is None:
            return
        minimum, maximum = bounds
        if not 1 <= maximum <= limits.ROBOTS:
            raise MistakeError(statement.copies.span, f"a robot can have from 1 to {limits.ROBOTS:,} copies")
        errors = self._scope.problems.errors
        for number in range(1, maximum + 1):
            copy = replace(statement, name=Word(statement.span, f"{statement.label}[{number}]"), copies=None)
            symbol.members.append(self.check_sound(copy, spot, is_choice=minimum < maximum))
            if self._scope.problems.errors > errors:
                break  # the other copies have the same mistakes
        symbol.broken = self._scope.problems.errors > errors
        paths = tuple(draft.path for draft in symbol.members)
        self.fleets.append(Fleet(name=statement.label, copies=paths))
        if minimum == maximum or symbol.broken:
            return
        self._offer(group_name, spot, bounds, paths, defaults=paths[: counts.default if counts else minimum])
        if counts:
            there = call("count", *(draft.presence for draft in symbol.members))
            rule = call("==", there, counts.expression)
            self.rules[statement.copies.span] = call("implies", spot.parent.presence, rule) if spot.parent else rule

    def _offer(self, name: str, spot: Spot, bounds: tuple[int, int], members: Paths, defaults: Paths) -> None:
        minimum, maximum = bounds
        group = Group(name=name, gate=_gate(spot), minimum=minimum, maximum=maximum, members=members, defaults=defaults)
        self.groups.append(group)
        self._scope.groups |= dict.fromkeys(members, group)

    def _plots(self, statement: Statement, spot: Spot, *, is_choice: bool) -> None:
        if is_choice:
            raise MistakeError(statement.span, "copies of a region cannot be a choice", "Put them in an option.")
        symbol = self._scope.declare(statement.label, Symbol("choose", statement.span, broken=True))
        names, properties = check_plots(self._scope, statement, _gate(spot))
        for name in names:
            copy = self._declare(replace(statement, name=Word(statement.span, name)), spot, is_choice=False)
            copy.properties = properties
            symbol.members.append(copy)
        symbol.broken = not names

    def _bounds(self, node: Node) -> tuple[int, int] | None:
        counts = [check_count(self._scope, end) for end in range_ends(node) or (node,)]
        minimum, maximum = counts[0], counts[-1]
        if minimum is None or maximum is None:
            return None
        if minimum > maximum:
            raise MistakeError(node.span, "this range runs downwards", f"Write {maximum}..{minimum}.")
        return minimum, maximum

    def _is_broken(self, draft: Draft) -> bool:
        return self._scope.symbols[draft.path].broken

    def _own_property(self, statement: Statement, spot: Spot) -> None:
        assert statement.value and spot.parent
        draft, name = spot.parent, statement.label
        if name in draft.own_properties or name in PROPERTIES[draft.kind]:
            raise MistakeError(statement.span, f"this {draft.kind} already has a property '{name}'", "Rename yours.")
        draft.spans[name] = statement.span
        if typed := Compiler(self._scope, SETTINGS).single(statement.value):
            if typed.sort not in ("number", "flag", "text"):
                raise MistakeError(statement.value.span, "a property of your own is a number, text, true or false")
            draft.own_properties[name] = typed

    def _map(self, statement: Statement, spot: Spot) -> None:
        from teamsmith.dsl.readers.occupancy import read_map

        node = statement.value
        assert node
        properties, _ = check_properties(self._scope, statement, PROPERTIES["map"])
        for inner in statement.statements:
            check_form(inner, "map")
        image, outlines, yaw = read_data_file(self._scope, node, read_map, 'map "ward.yaml"')
        if abs(yaw) > 1e-4:
            turned = f"this map is turned by its origin's yaw of {yaw:g} rad, which nav2's costmaps and AMCL ignore"
            self._scope.problems.warning(node.span, turned, "If your places are in nav2's frame, set the yaw to 0.")
        self._scope.data_files.append(image)
        number = len(self._scope.drafts)
        for outline in outlines:
            wall = self._declare(Statement(Word(node.span, "wall")), spot, is_choice=False)
            closed = Shape(corners=(*outline.corners, outline.corners[0]))
            wall.properties |= properties
            wall.properties["outline"] = Typed((Constant(value=closed),), "shape")
            wall.properties["map"] = Typed((Constant(value=f"map {number}"),), "text")
        if not _gate(spot):
            self._scope.maps.append((outlines, node.span))

    def _rows(self, statement: Statement, spot: Spot, *, is_choice: bool) -> Draft:
        from teamsmith.dsl.checks.rows import check_rows

        planted, walls = check_rows(self._scope, statement, _gate(spot))
        region = self._declare(Statement(Word(statement.span, "region"), statement.name), spot, is_choice)
        region.properties["shape"] = planted
        for wall in walls:
            self._declare(Statement(Word(statement.span, "wall")), _within(spot, region), False).properties = wall
        if statement.mark and statement.mark.text == "optional":
            self._offer("", spot, (0, 1), (region.path,), defaults=())
        return region

    def _listed_places(self, statement: Statement, spot: Spot) -> None:
        from teamsmith.dsl.checks.drawn import file_of, places_from

        span, kind = file_of(statement).span, spot.context.removesuffix("s")
        for place in places_from(self._scope, statement):
            with self._scope.problems.caught():
                draft = self._declare(Statement(Word(span, kind), Word(span, place.name)), spot, is_choice=False)
                fill_listed_place(draft, place, self._scope.origin)

    def _drawn_area(self, statement: Statement, spot: Spot, *, is_choice: bool) -> Draft | None:
        """Several polygons are a group of numbered parts, which a design takes or leaves together."""
        from teamsmith.dsl.checks.drawn import shapes_from

        kind, name, whole = statement.kind, statement.label, None
        known = {key: slot for key, slot in PROPERTIES[kind].items() if kind != "region" or key == "feature"}
        properties, spans = check_properties(self._scope, _without("feature", statement), known)
        for inner in statement.statements:
            check_form(inner, kind)
        shapes, parts = shapes_from(self._scope, statement), list[Draft]()
        if not shapes[1:]:
            parts.append(whole := self._declare(statement, spot, is_choice))
        elif is_choice:
            whole = self._declare(Statement(Word(statement.keyword.span, "option"), statement.name), spot, is_choice)
        else:
            self._scope.declare(name, Symbol("choose", statement.span, members=parts))
        for number in range(len(parts), len(shapes)):
            part = replace(statement, name=Word(statement.span, f"{name}[{number + 1}]"))
            parts.append(self._declare(part, _within(spot, whole), is_choice=False))
        for draft, shape in zip(parts, shapes, strict=True):
            draft.properties, draft.spans = {**properties, "shape": Typed((Constant(value=shape),), "shape")}, spans
        if kind == "region":
            self._scope.largest_parts[name] = max(zip(parts, shapes, strict=True), key=lambda each: each[1].area)[0]
        if whole and statement.mark and statement.mark.text == "optional":
            self._offer("", spot, (0, 1), (whole.path,), defaults=())
        return whole


def _without(name: str, statement: Statement) -> Statement:
    """For a property that has been read already."""
    kept = (item for item in statement.body if not (isinstance(item, Phrase) and item.word.text == name))
    return replace(statement, body=tuple(kept))


def _limit(count: int, most: int, what: str, last: Draft) -> None:
    if count > most:
        raise ModelError([last.span.diagnostic("error", f"the model has more than {most:,} {what}")])


def _within(spot: Spot, parent: Draft | None) -> Spot:
    return replace(spot, parent=parent or spot.parent)


def _gate(spot: Spot) -> str:
    return spot.parent.gate if spot.parent else ""
