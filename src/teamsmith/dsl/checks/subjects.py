"""Checks whom and what a goal is about: robots, targets and regions, fixed or derived from earlier goals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from teamsmith.dsl.checks.properties import check_count, check_value
from teamsmith.dsl.checks.selections import read_selection
from teamsmith.dsl.expressions.names import find_symbol
from teamsmith.dsl.expressions.scope import Scope, of_kind
from teamsmith.dsl.syntax.nodes import Application, Node, Statement, Word
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.dsl.syntax.vocabulary import EXAMPLES
from teamsmith.goals.delivering import Deliver
from teamsmith.goals.monitor import Monitor
from teamsmith.model.expressions import Expression
from teamsmith.model.properties import Property
from teamsmith.support.errors import suggest

_RADIUS = Property("A radius", "m", positive=True)


@dataclass
class Subjects:
    robots: list[str] = field(default_factory=list)
    robots_of: list[str] = field(default_factory=list)  # goals
    not_robots: list[str] = field(default_factory=list)
    not_robots_of: list[str] = field(default_factory=list)
    most: int | None = None
    targets: list[str] = field(default_factory=list)
    destinations: list[str] = field(default_factory=list)
    regions: list[str] = field(default_factory=list)
    around: dict[str, Expression] = field(default_factory=dict)

    @property
    def earlier_goals(self) -> list[str]:
        return [*self.robots_of, *self.not_robots_of, *self.around]


def check_subjects(scope: Scope, statement: Statement, value: Application, action: type[Monitor]) -> Subjects:
    """If it names no robots, all take part."""
    subjects, errors = Subjects(), scope.problems.errors
    targets = {"": (), "any": ("site", "object", "layout")}.get(action.target_kind, (action.target_kind, "layout"))
    areas = () if action.region == "refused" else ("region",)
    lists = [(value.arguments, ("robot", *targets, *areas))]
    by_clause = {"by": ("robot",), "in": areas}
    lists += [(each.values, by_clause[each.word.text]) for each in statement.clauses if each.word.text in by_clause]
    sound = True
    for nodes, kinds in lists:
        with scope.problems.caught():
            if not kinds:
                raise MistakeError(nodes[0].span, "this action cannot be confined to a region", "Remove 'in'.")
            try:
                _add(scope, subjects, nodes, kinds)
            except AlreadyReportedError:
                sound = False
    if clause := statement.clause("to"):
        with scope.problems.caught():
            if action is not Deliver:
                raise MistakeError(clause.word.span, "only the jobs of deliver(...) go 'to' sites", "Remove it.")
            _add(scope, ends := Subjects(), clause.values, targets)
            subjects.destinations = list(dict.fromkeys(ends.targets))
    if sound and errors == scope.problems.errors:
        if action.target_kind not in ("", "any") and not subjects.targets:
            scope.problems.error(value.span, f"this goal names no {action.target_kind}", "Name them in the brackets.")
        if action.region == "needed" and not subjects.regions and not subjects.around:
            scope.problems.error(value.span, "this goal names no region", "Name one in the brackets.")
    if not subjects.robots and not subjects.robots_of:
        subjects.robots = [draft.path for draft in scope.drafts_of("robot")]
    subjects.robots = [name for name in dict.fromkeys(subjects.robots) if name not in subjects.not_robots]
    return subjects


def _add(scope: Scope, subjects: Subjects, nodes: Sequence[Node], kinds: Sequence[str]) -> None:
    names = []
    for node in nodes:
        if isinstance(node, Application) and node.function.text == "around" and "region" in kinds:
            _add_around(scope, subjects, node)
        else:
            names.append(node)
    amount, included, excluded = read_selection(names, EXAMPLES["goal"])
    if amount:
        subjects.most = check_count(scope, amount)
    for word in included:
        try:  # not `caught`, since a broken name ends the whole list
            if "robot" in kinds and (goal := _goal_behind(scope, word)):
                subjects.robots_of.append(goal)
                continue
            found = _paths(scope, word, kinds)
            subjects.robots += found.pop("robot", [])
            subjects.regions += found.pop("region", [])
            subjects.targets += [path for paths in found.values() for path in paths]
        except MistakeError as mistake:
            scope.problems.add(mistake.diagnostic)
    for word in excluded:
        if goal := _goal_behind(scope, word):
            subjects.not_robots_of.append(goal)
        else:
            subjects.not_robots += _paths(scope, word, ["robot"])["robot"]


def _paths(scope: Scope, word: Word, kinds: Sequence[str]) -> dict[str, list[str]]:
    members = find_symbol(scope, word, word.text).members
    found = {kind: [draft.path for draft in of_kind(members, kind)] for kind in kinds}
    if not any(found.values()):
        wanted = " or ".join(f"{kind}s" for kind in sorted(set(kinds) - {"layout"}, reverse=True))
        raise MistakeError(word.span, f"'{word.text}' has no {wanted}", f"This goal takes {wanted} here.")
    return found


def _goal_behind(scope: Scope, word: Word) -> str | None:
    """The goal in `GOAL.robots`."""
    goal, _, result = word.text.partition(".")
    if not scope.is_a_goal(goal):
        return None
    if result != "robots":
        raise MistakeError(word.span, f"'{word.text}' is not a set of robots", f"Write {goal}.robots.")
    return goal


def _add_around(scope: Scope, subjects: Subjects, node: Application) -> None:
    if len(node.arguments) != 2:
        raise MistakeError(node.span, "around(...) takes a goal and a radius", "Write it like this: around(find, 30 m)")
    if not scope.is_a_goal(goal := node.arguments[0].span.text):
        raise MistakeError(node.arguments[0].span, f"there is no goal '{goal}'", suggest(goal, scope.names_of("goal")))
    if radius := check_value(scope, "radius", node.arguments[1], _RADIUS):
        subjects.around[goal] = radius.expression
