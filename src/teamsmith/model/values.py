"""The values that a model's expressions can have. Quantities are floats in SI units."""

import math
import random
from collections.abc import Mapping
from statistics import NormalDist
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn, TypeAlias

from pydantic import AfterValidator, Field

from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point, Shape

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Distribution(Frozen):
    """A quantity that is drawn afresh each time it is used."""

    law: Literal["normal", "uniform", "exponential"]
    first: float
    second: float = 0.0
    offset: float = 0.0  # added to each draw

    @property
    def mean(self) -> float:
        return self.offset + ((self.first + self.second) / 2 if self.law == "uniform" else self.first)

    def quantile(self, share: float) -> float:
        """It is not cut off at 0, as a draw is."""
        if self.law == "exponential":
            return self.offset - self.first * math.log1p(-share)
        if self.law == "uniform":
            return self.offset + self.first + share * (self.second - self.first)
        return self.offset + self.first + self.second * NormalDist().inv_cdf(share)

    def draw(self, rng: random.Random) -> float:
        """One draw. Times and energies cannot be negative, so neither can this."""
        if self.law == "exponential":
            drawn = self.first * rng.expovariate(1.0)
        else:
            drawn = (rng.gauss if self.law == "normal" else rng.uniform)(self.first, self.second)
        return max(0.0, self.offset + drawn)

    def draws(self, rng: "np.random.Generator", count: int) -> "NDArray[np.float64]":
        """Likewise, many at once."""
        if self.law == "exponential":
            drawn = self.first * rng.exponential(size=count)
        else:
            drawn = (rng.normal if self.law == "normal" else rng.uniform)(self.first, self.second, count)
        return (self.offset + drawn).clip(min=0.0)


class Listing(Frozen):
    """Several quantities of one kind, such as a rate for each shift."""

    items: tuple[float, ...]


class _ReadOnly(dict[str, Any]):
    """Runs share a model's elements, so what one wrote there would change the next."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a model's properties cannot be changed. Keep your own notes in `self`")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _ReadOnly, (dict(self),)


Scalar: TypeAlias = bool | float | str
OwnProperties: TypeAlias = Annotated[dict[str, Scalar], AfterValidator(_ReadOnly), Field(validate_default=True)]
NO_PROPERTIES: OwnProperties = {}
Noisy: TypeAlias = float | Distribution
Value: TypeAlias = Scalar | Point | Shape | Distribution | Listing


def tidy(values: Mapping[str, Scalar]) -> dict[str, Scalar]:
    """Whole numbers as ints, which is how people expect to see and use them."""
    return {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in values.items()}


def items_of(value: float | Listing) -> tuple[float, ...]:
    return value.items if isinstance(value, Listing) else (value,)


def mean_of(quantity: Noisy) -> float:
    return quantity.mean if isinstance(quantity, Distribution) else quantity


def draw(quantity: Noisy, rng: random.Random) -> float:
    return quantity.draw(rng) if isinstance(quantity, Distribution) else quantity
