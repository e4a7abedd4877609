"""The choices that a mission offers, as a study stores them so that it can be explained without its model."""

from functools import cached_property

from teamsmith.model.design import kind_of, place_of
from teamsmith.model.expressions import Call, Expression, references
from teamsmith.model.frozen import Frozen
from teamsmith.model.mission import Mission


class Offer(Frozen):
    """A group of members. All copies of a robot share theirs, and paths have no numbers."""

    name: str
    owner: str  # the robot or computer that the members are parts of
    gate: str
    members: tuple[str, ...]
    exactly_one: bool


class ChoiceTree(Frozen):
    offers: tuple[Offer, ...] = ()
    kinds: dict[str, str] = {}  # noqa: RUF012 - of every member and robot
    fleets: tuple[str, ...] = ()
    tied_fleets: tuple[str, ...] = ()  # those whose size a parameter sets

    @classmethod
    def of(cls, mission: Mission) -> "ChoiceTree":
        offers, parameters = {}, {each.name for each in mission.parameters}
        for group in mission.groups:
            members = [mission.by_path[path] for path in group.members]
            if paths := tuple({place_of(each.path): None for each in members if each.kind != "algorithm"}):
                offers[paths] = Offer(
                    name=group.name,
                    owner=place_of(members[0].owner) if "." in paths[0] else "",
                    gate=place_of(group.gate),
                    members=paths,
                    exactly_one=group.minimum == group.maximum == 1 and len(paths) == len(group.members),
                )
        rules = (
            {reference.name for reference in references(rule)} for rule in mission.constraints if _is_an_equation(rule)
        )
        tied = {kind_of(name) for names in rules if names & parameters for name in names if name.endswith("]")}
        return cls(
            offers=tuple(offers.values()),
            kinds={place_of(e.path): e.kind for e in mission.elements if e.is_choice or e.kind == "robot"},
            fleets=tuple(fleet.name for fleet in mission.fleets),
            tied_fleets=tuple(sorted(tied)),
        )

    @cached_property
    def offer_of(self) -> dict[str, Offer]:
        return {member: offer for offer in self.offers for member in offer.members}

    def noun(self, member: str) -> str:
        """`the large battery`, or `robot ada`."""
        owner, _, name = member.rpartition(".")
        kind = self.kinds.get(member, "part")
        return f"the {name} {kind}" if owner else f"{kind} {name}"

    def phrase(self, member: str) -> str:
        """`the large battery on ada`."""
        owner = member.rpartition(".")[0]
        return f"{self.noun(member)} on {owner}" if owner else self.noun(member)

    def is_within(self, member: str, ancestor: str) -> bool:
        while member in self.offer_of:
            if (member := self.offer_of[member].gate) == ancestor:
                return True
        return False


def _is_an_equation(rule: Expression) -> bool:
    """Any other rule that names a fleet and a parameter leaves the fleet's size a choice of its own."""
    if isinstance(rule, Call) and rule.function == "implies":
        return _is_an_equation(rule.arguments[1])
    return isinstance(rule, Call) and rule.function == "=="
