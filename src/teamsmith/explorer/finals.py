"""What a study remembers of settling: how its one risk is shared out, who leads, and what was under way."""

from collections.abc import Container
from typing import NamedTuple

from pydantic import BaseModel

from teamsmith.explorer.store import Fact
from teamsmith.explorer.verdicts import Terms, Verdict
from teamsmith.model.criteria import Criteria
from teamsmith.model.frozen import digest

POT = 0.8  # the share of the risk that is kept for finalists
_STAKED = 0.75  # of what is in the pot


class Batch(NamedTuple):
    design: str
    seeds: list[int]
    fresh: bool


class Finals(BaseModel):
    """All designs share a part of the risk equally, by Bonferroni's rule. The rest is a pot, from which a finalist
    takes a stake before it meets its fresh seeds. One that is met puts its stake back, as in the online fallback
    procedure of Tian and Ramdas (2021), so the designs that truly miss never hold more than the whole risk.
    """

    pot: float = 0.0  # with none, the designs share all of the risk equally
    stakes: dict[str, float] = {}
    holding: list[str] = []  # the finalists that have not put theirs back
    first_seed: int | None = None  # of the first search that was settled; all later ones go on with its seeds
    leaders: list[str] = []  # the winners of races. The first that is in a ranking keeps its place in a tie
    objectives: str = ""  # a hash of what they won by
    probed: list[str] = []  # identities of runs that gave the same result on other seeds
    # So that a command which was interrupted ends as if it had not been:
    spent: dict[str, int] = {}  # seeds, by design
    pending: list[Batch] = []

    def leaders_by(self, criteria: Criteria) -> list[str]:
        return self.leaders if self.objectives == _hash_of_objectives(criteria) else []

    def contest(self, criteria: Criteria) -> None:
        self.leaders, self.objectives = self.leaders_by(criteria), _hash_of_objectives(criteria)

    def crown(self, winner: str, raced: Container[str]) -> None:
        """It goes ahead of the earlier winners that it has raced, and of no others."""
        place = next((place for place, id in enumerate(self.leaders) if id in raced), len(self.leaders))
        self.leaders = list(dict.fromkeys([*self.leaders[:place], winner, *self.leaders[place:]]))

    def terms(self, id: str, designs: int) -> Terms:
        return Terms(share=(1 - self.pot) / designs, stake=self.stakes.get(id, 0.0))

    @property
    def next_stake(self) -> float:
        return _STAKED * max(0.0, self.pot - sum(self.stakes[id] for id in self.holding))

    def enter(self, id: str) -> None:
        self.holding = [each for each in self.holding if each != id]
        self.stakes[id] = self.next_stake
        self.holding.append(id)

    def note_verdict(self, id: str, verdict: Verdict) -> None:
        self.holding = [each for each in self.holding if each != id]
        if verdict != "met" and id in self.stakes:
            self.holding.append(id)

    def spend(self, batches: list[Batch]) -> None:
        for batch in batches:
            self.spent[batch.design] = self.spent.get(batch.design, 0) + len(batch.seeds)
        self.pending = batches

    def closed(self) -> "Finals":
        """The next command gets a new allowance."""
        return self.model_copy(update={"spent": {}, "pending": []})


FINALS = Fact("finals", Finals)


def _hash_of_objectives(criteria: Criteria) -> str:
    return digest(
        [each.model_dump_json(include={"sense", "expression"}, exclude_defaults=True) for each in criteria.objectives]
    )
