"""How a study's designs were picked, which says what they are a sample of and how to make them again."""

import shlex
from itertools import pairwise
from typing import Any

from teamsmith.explorer.store import Fact, Store
from teamsmith.model.frozen import Frozen

SINGLE_CHANGES = "--try-changes"  # in place of a strategy
_FAIR_IN_PART = "random"


class PastSearch(Frozen):
    strategy: str
    arguments: tuple[str, ...]  # of its command, after the model or the study
    finished: bool = False
    narrowed: bool = False  # by picks, or by a parameter that was set
    exhausted: bool = False

    @property
    def is_fair(self) -> bool:
        """Whether results had no say in which designs it tried, and none was left out for its place in the order."""
        return self.exhausted or self.strategy == _FAIR_IN_PART

    @property
    def settles(self) -> bool:
        return ("--final-repeats", "0") not in pairwise(self.arguments)


class History(Frozen):
    designs: str = ""  # in the whole space, in decimal; empty if a parameter is continuous
    exact: bool = True  # or else that is an estimate
    searches: tuple[PastSearch, ...] = ()
    versions: dict[str, str] = {}  # noqa: RUF012 - of teamsmith, the simulator and what else results depend on
    model: str = ""  # as the command line would name it, from the study's folder

    @property
    def settles(self) -> bool:
        """As the last search of the whole space asked. A search of a part does not change the rules for the rest."""
        searches = [each for each in self.searches if each.strategy != SINGLE_CHANGES]
        deciding = [each for each in searches if not each.narrowed][-1:] or searches
        return not deciding or any(each.settles for each in deciding)

    def commands(self, study: str) -> list[str]:
        explore, explain = ("explore", self.model, "--study", study), ("explain", study)
        return [
            shlex.join(["teamsmith", *(explain if each.strategy == SINGLE_CHANGES else explore), *each.arguments])
            for each in self.searches
        ]


HISTORY = Fact("history", History)


def note_search(store: Store, search: PastSearch, **fields: Any) -> None:
    """A command that is given again is listed once. `fields` are the history's."""
    history = store[HISTORY]
    searches = [*(each for each in history.searches if each.arguments != search.arguments), search]
    store[HISTORY] = history.model_copy(update={"searches": tuple(searches), **fields})
