"""The `uvl` target: the mission's designs as a feature model with Boolean constraints."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.target import Output
from teamsmith.model.expressions import Call, Constant, Expression, references
from teamsmith.model.mission import Group, Mission
from teamsmith.model.values import Scalar
from teamsmith.support.naming import claim

# An element's path, a parameter's name, or a parameter with one of its values. The root is "".
Key: TypeAlias = str | tuple[str, Scalar]
Groups: TypeAlias = dict[Key, list[tuple[str, list[Key]]]]  # by feature, each with its keyword and members
# The combinations that a constraint forbids, or None if there are more than the given number.
Forbidden: TypeAlias = Callable[[Expression, int], Sequence[Mapping[Key, bool]] | None]

_MOST_CASES = 2000
_SIGNS = {"and": "&", "all": "&", "or": "|", "any": "|", "implies": "=>", "iff": "<=>"}
_KEYWORD = re.compile(
    "include|features|imports|namespace|as|constraints?|cardinality|String|Boolean|Integer|Real|Type|Arithmetic"
    "|len|sum|avg|floor|ceil|or|alternative|optional|mandatory|true|false"
)


def feature_model(
    mission: Mission, picked: Collection[Collection[str]], forbidden: Forbidden, templates: Templates
) -> Output:
    groups = _groups(mission)
    names = _names(mission, groups)
    constraints, omissions = [" | ".join(names[path] for path in either) for either in picked if either], []
    for number, constraint in enumerate(mission.constraints, 1):
        if _is_logic(constraint):
            constraints.append(_logic(constraint, names))
        elif (cases := forbidden(constraint, _MOST_CASES)) is not None:
            constraints += [_ruling_out(case, names) for case in cases]
        else:
            first = next(references(constraint)).name
            omissions.append(
                f"Constraint {number} of the mission, which reads {first}, is left out because it takes more than "
                f"{_MOST_CASES:,} Boolean ones, so the count is an upper bound."
            )
    choices = {each.path for each in mission.elements if each.is_choice}
    for fleet in (each for each in mission.fleets if len(each.copies) > 1):
        if fleet.copies[0] in choices:  # the other constraints count on copies being taken in order
            constraints += [f"{names[later]} => {names[earlier]}" for earlier, later in pairwise(fleet.copies)]
        omissions.append(f"The copies of {fleet.name} are told apart, so the count is an upper bound.")
    for parameter in (each for each in mission.parameters if each.continuous):
        omissions.append(f"The continuous parameter {parameter.name} is left out.")
    tree = list(_tree("", 1, groups, names))
    text = templates.render(
        "uvl/model.uvl.j2", mission=mission.name, tree=tree, constraints=constraints, omissions=omissions
    )
    return Output({f"{mission.name}.uvl": text}, tuple(omissions))


def _groups(mission: Mission) -> Groups:
    """Each feature's groups, in the order written. Fixed parts and places appear only if they hold a choice."""
    shown = {each.path for each in mission.elements if each.is_choice or each.kind in ("robot", "algorithm")}
    for element in reversed(mission.elements):
        if element.path in shown:
            shown.add(element.parent)
    led_by = {group.members[0]: group for group in mission.groups}
    groups: Groups = defaultdict(list)

    def add(owner: str, word: str, members: Sequence[Key]) -> None:
        if word in ("mandatory", "optional") and groups[owner] and groups[owner][-1][0] == word:
            groups[owner][-1][1].extend(members)
        else:
            groups[owner].append((word, list(members)))

    for element in mission.elements:
        if group := led_by.get(element.path):
            add(element.parent, _word(group), group.members)
        elif element.path in shown and not element.is_choice:
            add(element.parent, "mandatory", [element.path])
    for parameter in (each for each in mission.parameters if not each.continuous):
        add("", "mandatory", [parameter.name])
        add(parameter.name, "alternative", [(parameter.name, value) for value in parameter.values])
    return dict(groups)


def _word(group: Group) -> str:
    size = len(group.members)
    words = {(1, size): "or", (1, 1): "alternative", (0, size): "optional", (size, size): "mandatory"}
    return words.get((group.minimum, group.maximum), f"[{group.minimum}..{group.maximum}]")


def _names(mission: Mission, groups: Groups) -> dict[Key, str]:
    keys = [*(key for own in groups.values() for _, members in own for key in members), ""]
    names: dict[Key, str] = {}
    taken: set[str] = set()
    # Names that need no change come first, so that they keep their spelling.
    for key in sorted(keys, key=lambda key: _spelling(key) != key or not key):
        name = claim(_spelling(key or mission.name), taken)
        names[key] = name if re.fullmatch(r"[a-zA-Z]\w*", name, re.A) and not _KEYWORD.fullmatch(name) else f'"{name}"'
    return names


def _spelling(key: Key) -> str:
    """UVL keeps the dot for attributes and imports, even inside quotes."""
    if isinstance(key, str):
        return key.replace(".", "_")
    name, value = key
    text = value if isinstance(value, str) else str(value).lower() if isinstance(value, bool) else f"{value:.10g}"
    return re.sub(r"\W", "_", f"{name}_{re.sub('^-', 'minus_', text)}")


def _tree(key: Key, depth: int, groups: Groups, names: Mapping[Key, str]) -> Iterator[tuple[int, str]]:
    yield depth, names[key]
    for word, members in groups.get(key, ()):
        yield depth + 1, word
        for member in members:
            yield from _tree(member, depth + 2, groups, names)


def _is_logic(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return expression.function in (*_SIGNS, "not") and all(map(_is_logic, expression.arguments))
    return isinstance(expression, Constant) or expression.source == "chosen"


def _logic(expression: Expression, names: Mapping[Key, str], within: str = "") -> str:
    """`within` is the sign that the expression is an operand of."""
    if isinstance(expression, Constant):
        return names[""] if expression.value else f"!{names['']}"  # UVL has no literal for true
    if not isinstance(expression, Call):
        return names[expression.name]
    if expression.function == "not":
        return f"!{_logic(expression.arguments[0], names, '!')}"
    sign = _SIGNS[expression.function]
    text = f" {sign} ".join(_logic(argument, names, sign) for argument in expression.arguments)
    return text if not within or within == sign in "&|" else f"({text})"


def _ruling_out(case: Mapping[Key, bool], names: Mapping[Key, str]) -> str:
    taken = " & ".join(names[key] for key, value in case.items() if value)
    instead = " | ".join(names[key] for key, value in case.items() if not value)
    if taken and instead:
        return f"{taken} => {instead}"
    return instead or (f"!({taken})" if len(case) > 1 else f"!{taken}")
