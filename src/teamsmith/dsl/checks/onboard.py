"""Checks which robots each onboard part of an algorithm runs on."""

from teamsmith.dsl.checks.selections import read_selection
from teamsmith.dsl.expressions.names import find_members
from teamsmith.dsl.expressions.scope import Scope, Typed, of_kind
from teamsmith.dsl.syntax.nodes import Phrase, Word
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import EXAMPLES
from teamsmith.model.expressions import Constant


def check_onboard(scope: Scope) -> None:
    taken: dict[tuple[str, str], str] = {}  # by algorithm and robot
    for draft, clause in scope.onboard:
        with scope.problems.caught():
            robots = _robots(scope, clause)
            for robot in robots:
                if (other := taken.setdefault((draft.parent, robot), draft.name)) != draft.name:
                    message = f"{robot} already runs '{other}'"
                    raise MistakeError(clause.word.span, message, "Leave it out with 'except'.")
            draft.properties["robots"] = Typed((Constant(value=" ".join(robots)),), "text")


def _robots(scope: Scope, clause: Phrase) -> list[str]:
    def paths(word: Word) -> list[str]:
        members = find_members(scope, word)
        if not of_kind(members, "robot"):
            raise MistakeError(word.span, f"'{word.text}' has no robots", f"Write it like this: {EXAMPLES['onboard']}")
        return [robot.path for robot in of_kind(members, "robot")]

    amount, included, excluded = read_selection(clause.values, EXAMPLES["onboard"])
    if amount:
        raise MistakeError(amount.span, "code runs on robots that are named, not on a number of them")
    named = {path for word in included for path in paths(word)} - {path for word in excluded for path in paths(word)}
    return [draft.path for draft in scope.drafts if draft.path in named]
