"""The choices in which a study's designs differ, as columns of numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teamsmith.model.choice_tree import ChoiceTree, Offer
from teamsmith.model.describing import in_unit
from teamsmith.model.design import Design, place_of
from teamsmith.model.values import Scalar
from teamsmith.support.errors import listed

ALGORITHM = "algorithm"
Mask: TypeAlias = NDArray[np.bool_]
Column: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Level:
    label: str  # short, for a plot
    phrase: str  # can follow "with"; empty where the choice is not there to make
    at_least: str = ""  # the phrases for this level or a higher one, and for the lower ones
    below: str = ""


@dataclass(frozen=True, kw_only=True)
class Factor:
    name: str
    levels: Sequence[Level]
    codes: NDArray[np.intp]  # by row, an index of `levels`
    form: Literal["kind", "amount", "total"]  # amounts are in order; a total follows from other factors
    members: Sequence[str] = ()


def factors_of(designs: Sequence[Design], choices: ChoiceTree, units: Mapping[str, str]) -> list[Factor]:
    finder = _Finder(designs, choices)
    found = (*_of_settings(designs, units), *finder.of_like_parts(), *finder.of_members())
    return [factor for factor in found if len(factor.levels) > 1]


def _of_settings(designs: Sequence[Design], units: Mapping[str, str]) -> Iterator[Factor]:
    names, codes = np.unique([design.algorithm or "" for design in designs], return_inverse=True)
    levels = [Level(label=name, phrase=f"algorithm {name}") for name in names.tolist()]
    yield Factor(name=ALGORITHM, levels=levels, codes=codes, form="kind")
    for name in designs[0].parameters if designs else ():
        yield _of_parameter(name, [design.parameters[name] for design in designs], units.get(name, ""))


class _Finder:
    def __init__(self, designs: Sequence[Design], choices: ChoiceTree) -> None:
        self._designs, self._choices = designs, choices
        self._counts: dict[str, NDArray[np.intp]] = defaultdict(lambda: np.zeros(len(designs), np.intp))
        for index, design in enumerate(designs):
            for place, count in Counter(map(_place, design.selected)).items():
                self._counts[place][index] = count

    def of_like_parts(self) -> Iterator[Factor]:
        """The same choice in several robots, or in the copies of one."""
        choices, alike = self._choices, defaultdict(list)
        for offer in (each for each in choices.offers if each.owner):
            parts = tuple(member.rpartition(".")[2] for member in offer.members)
            alike[offer.owner if offer.owner in choices.fleets else "", parts].append(offer)
        for (fleet, _), offers in (each for each in alike.items() if each[0][0] or len(each[1]) > 1):
            owners = [offer.owner for offer in offers]
            noun = fleet or _noun_for(owners, choices)
            holders = np.sum([self._presence(offer) for offer in offers], axis=0)
            for members in zip(*(offer.members for offer in offers), strict=True):
                part, count = choices.noun(members[0]), np.sum([self._counts[member] for member in members], axis=0)
                every = ((count == holders) & (count > 0)).astype(np.intp)
                phrases = (f"a {noun} that lacks {part}", f"{part} on every {noun}")
                yield _yes_or_no(f"{part.removeprefix('the ')} on every {noun}", every, phrases, "total")
                yield _counted(f"{noun}s with {part}", count, "total", noun, f" with {part}")

    def of_members(self) -> Iterator[Factor]:
        choices = self._choices
        for offer in choices.offers:
            if offer.owner in choices.fleets or offer.members[0] in choices.tied_fleets:
                continue
            counts = np.array([self._counts[member] for member in offer.members])
            if offer.members[0] in choices.fleets:
                name = offer.members[0]
                yield _counted(f"number of {name}", counts[0], "amount", name)
            elif offer.exactly_one:
                yield _one_of(offer, counts, choices)
            else:
                for member, count in zip(offer.members, counts, strict=True):
                    phrase = choices.phrase(member)
                    yield _yes_or_no(member, count, (f"no {phrase.removeprefix('the ')}", phrase), "kind", [member])
                if len(offer.members) > 1:
                    title = _title(offer)
                    yield _counted(f"size of {title}", counts.sum(axis=0), "total", "member", f" in {title}")

    def _presence(self, offer: Offer) -> NDArray[np.intp]:
        return self._counts[offer.gate] if offer.gate else np.ones(len(self._designs), np.intp)


def _place(path: str) -> str:
    return place_of(path) if "[" in path else path


def _title(offer: Offer) -> str:
    return (f"{offer.owner}'s " if offer.owner else "") + (offer.name or "choice")


def _noun_for(owners: Sequence[str], choices: ChoiceTree) -> str:
    robots = {path for path, kind in choices.kinds.items() if kind == "robot"}
    return "robot" if robots == set(owners) else f"robot (of {listed(owners, 4)})"


def _one_of(offer: Offer, counts: NDArray[np.intp], choices: ChoiceTree) -> Factor:
    used, codes = np.unique(np.where(counts.any(axis=0), counts.argmax(axis=0), len(counts)), return_inverse=True)
    levels = [Level(label=member.rpartition(".")[2], phrase=choices.phrase(member)) for member in offer.members]
    levels.append(Level(label=f"no {offer.gate}", phrase=""))
    return Factor(name=_title(offer), levels=[levels[i] for i in used], codes=codes, form="kind", members=offer.members)


def _yes_or_no(
    name: str,
    count: NDArray[np.intp],
    phrases: tuple[str, str],
    form: Literal["kind", "total"],
    members: Sequence[str] = (),
) -> Factor:
    used, codes = np.unique(count, return_inverse=True)
    levels = [Level(label=("no", "yes")[each], phrase=phrases[each]) for each in used]
    return Factor(name=name, levels=levels, codes=codes, form=form, members=members)


def _counted(
    name: str, counts: NDArray[np.intp], form: Literal["amount", "total"], noun: str, tail: str = ""
) -> Factor:
    def of(number: int) -> str:
        head, bracket, rest = noun.partition(" (")
        return f"{number} {head}{'s' if number != 1 else ''}{bracket}{rest}{tail}"

    used, codes = np.unique(counts, return_inverse=True)
    levels = [
        Level(
            label=str(count),
            phrase=of(count),
            at_least=f"at least {of(count)}",
            below=f"fewer than {of(count)}" if count > 1 else f"no {noun}{tail}",
        )
        for count in used.tolist()
    ]
    return Factor(name=name, levels=levels, codes=codes, form=form, members=[noun] if form == "amount" else [])


def _of_parameter(name: str, values: Sequence[Scalar], unit: str) -> Factor:
    is_amount = all(isinstance(value, float) for value in values)
    used = sorted(set(values), key=float if is_amount else str)
    index = {value: code for code, value in enumerate(used)}
    levels = [
        Level(
            label=text,
            phrase=f"{name} = {text}",
            at_least=f"{name} ≥ {text}" if is_amount else "",
            below=f"{name} < {text}" if is_amount else "",
        )
        for text in (in_unit(value, unit) for value in used)
    ]
    codes = np.array([index[value] for value in values], np.intp)
    return Factor(name=name, levels=levels, codes=codes, form="amount" if is_amount else "kind")
