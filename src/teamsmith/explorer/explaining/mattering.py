"""A traced run's verdict, and which of its mishaps mattered."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from teamsmith.explorer.explaining.stories import missed_in
from teamsmith.explorer.judging import Judge
from teamsmith.model.mishaps import Cause
from teamsmith.model.run import Run
from teamsmith.model.trace import Rerun
from teamsmith.support.errors import listed


class Blame(NamedTuple):
    causes: tuple[Cause, ...]  # empty if the clause clears them
    clause: str

    @property
    def sentence(self) -> str:
        return f"{self.clause[0].upper()}{self.clause[1:]}."


def blames(judge: Judge, run: Run, reruns: Sequence[Rerun]) -> list[Blame]:
    """The last rerun is without all causes, and the others without one each."""
    if not reruns or not (run.error or missed_in(judge, run)):
        return []
    found = list(_mending(judge, run, reruns[:-1])) or list(_mending(judge, run, reruns[-1:]))
    if found:
        return found
    for rerun in (each for each in reruns if not each.run.error):
        if goals := [name for name in run.progress if name not in rerun.run.progress]:
            outcome = f"the goal {listed(goals)} is met, though the run still misses"
            return [Blame(rerun.causes, f"what mattered is {_named(rerun)}: simulated again without that, {outcome}")]
    still = "still fails" if reruns[-1].run.error else "still misses"
    return [Blame((), f"simulated again without {_named(reruns[-1])}, the run {still}")]


def _mending(judge: Judge, run: Run, reruns: Sequence[Rerun]) -> Iterator[Blame]:
    missed = missed_in(judge, run)
    for rerun in (each for each in reruns if not each.run.error):
        left = list(missed_in(judge, rerun.run))
        if (mended := [name for name in missed if name not in left]) or not left:
            outcome = f"{listed(mended)}, but misses {listed(left)}" if left else "every requirement"
            without = "it" if len(rerun.causes) == 1 else "all of them"
            clause = f"what mattered is {_named(rerun)}: simulated again without {without}, the run meets {outcome}"
            yield Blame(rerun.causes, clause)


def _named(rerun: Rerun) -> str:
    struck = f", which struck {listed(rerun.struck, 4)}" if rerun.struck and len(rerun.causes) == 1 else ""
    return listed(list(map(str, rerun.causes)), 4) + struck
