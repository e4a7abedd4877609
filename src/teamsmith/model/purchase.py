"""What a design consists of and what each item costs. A study stores the price list, so it can tell that by itself."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from teamsmith.model.criteria import COST
from teamsmith.model.describing import in_unit
from teamsmith.model.design import Design, kind_of
from teamsmith.model.expressions import Expression, Reference, evaluate
from teamsmith.model.frozen import Frozen
from teamsmith.model.mission import SETTLED_TYPES, Element, Mission
from teamsmith.model.resolve import Choices
from teamsmith.model.values import Scalar
from teamsmith.support.errors import listed

_PRICES = (COST, "packs", "pack_cost")
_MACHINES = ("robot", "computer")


class Line(NamedTuple):
    kind: str
    item: str  # in the model's own words
    quantity: int
    unit_price: float | None  # None if the model gives none

    def __str__(self) -> str:
        return f"{self.counted} at {money(self.unit_price)}" if self.unit_price else self.counted

    @property
    def counted(self) -> str:
        return f"{self.quantity:,} \N{MULTIPLICATION SIGN} {self.item}"

    @property
    def is_bought(self) -> bool:
        """Or else it is only chosen, as a group of sites may be."""
        return self.unit_price is not None or self.kind == "pack" or _can_have_a_price(self.kind)

    @property
    def amount(self) -> float:
        return self.quantity * (self.unit_price or 0.0)


class Article(Frozen):
    """Something that is bought, or chosen."""

    kind: str
    name: str
    owner: str
    gate: str
    prices: dict[str, Expression]
    sized_by: dict[str, str]  # the parameter that each such property is

    @classmethod
    def of(cls, element: Element, parameters: set[str]) -> "Article":
        written = element.own_properties | element.properties
        return cls(
            kind=element.kind,
            name=kind_of(element.name),
            owner=kind_of(element.owner),
            gate=element.gate,
            prices={name: each for name, each in written.items() if name == COST}
            | {name: each for name, each in element.properties.items() if name in _PRICES},
            sized_by={
                name: each.name
                for name, each in written.items()
                if isinstance(each, Reference) and each.name in parameters and name not in _PRICES
            },
        )

    def lines(self, choices: Choices, units: Mapping[str, str]) -> Iterator[Line]:
        prices = {name: evaluate(each, choices) for name, each in self.prices.items()}
        price = prices[COST] if isinstance(prices.get(COST), float | int) else None
        packs, pack_cost = int(prices.get("packs", 0)), prices.get("pack_cost")
        if price and pack_cost:  # a charger's price includes its packs
            price = None if math.isclose(price, packs * pack_cost) else price - packs * pack_cost
        sizes = (f"{name} {in_unit(choices.values[by], units.get(by, ''))}" for name, by in self.sized_by.items())
        noun = self.kind if self.name == self.kind else f"{self.kind} {self.name}"
        yield Line(self.kind, ", ".join((noun, *sizes)), 1, price)
        if packs:
            yield Line("pack", f"spare pack for {self.name}", packs, pack_cost)


class PriceList(Frozen):
    articles: tuple[Article, ...]
    holds_for: dict[str, Scalar]  # a model whose parameters were set may lack what other values need

    @classmethod
    def of(cls, mission: Mission) -> "PriceList":
        parameters, parents = {each.name for each in mission.parameters}, {each.parent for each in mission.elements}
        articles = []
        for element in (each for each in mission.elements if each.kind not in ("algorithm", "onboard", "layout")):
            article = Article.of(element, parameters)
            is_a_heading = element.kind == "option" and element.path in parents  # what is within it says all
            is_sized = article.sized_by and _can_have_a_price(element.kind)
            if article.prices or element.kind in _MACHINES or is_sized or (element.is_choice and not is_a_heading):
                articles.append(article)
        fixed = {each.name: each.default for each in mission.parameters if len(each.values) == 1}
        return cls(articles=tuple(articles), holds_for=fixed)

    def bill(self, design: Design, conditions: Mapping[str, Scalar], units: Mapping[str, str]) -> list[Line]:
        """Like items share a line. Robots and computers come first, and then their parts."""
        choices = Choices(design, conditions)
        owners: dict[Line, list[str]] = defaultdict(list)
        for _, article in sorted(each for gate in choices.chosen for each in self._by_gate.get(gate, ())):
            for line in article.lines(choices, units):
                owners[line].append(article.owner)
        return [
            line._replace(item=_with_owners(line.item, own), quantity=line.quantity * len(own))
            for line, own in owners.items()
        ]

    def fleet_size(self, design: Design) -> int:
        return sum(each.kind == "robot" for gate in ("", *design.selected) for _, each in self._by_gate.get(gate, ()))

    @cached_property
    def _by_gate(self) -> dict[str | None, list[tuple[int, Article]]]:
        """Each with its place in a bill."""
        found: dict[str | None, list[tuple[int, Article]]] = defaultdict(list)
        ordered = sorted(self.articles, key=lambda each: (each.kind not in _MACHINES, not each.owner))
        for place, article in enumerate(ordered):
            found[article.gate].append((place, article))
        return found


def money(amount: float) -> str:
    """To the cent, so that a bill adds up."""
    return f"{amount:,.2f}".removesuffix(".00") if abs(amount) >= 1 or not amount else f"{amount:.4g}"


def _can_have_a_price(kind: str) -> bool:
    return kind in SETTLED_TYPES and COST in SETTLED_TYPES[kind].model_fields


def _with_owners(item: str, owners: list[str]) -> str:
    names = list(dict.fromkeys(filter(None, owners)))
    return f"{item} (for {listed(names, 4)})" if names else item
