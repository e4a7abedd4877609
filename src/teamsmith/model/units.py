"""Units and dimensions. A small table, because a general unit library takes most of a second to start."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple


class Dimension(NamedTuple):
    """Powers of the base units. Angle is one of them, so that degrees and radians cannot be mixed up."""

    metre: int = 0
    kilogram: int = 0
    second: int = 0
    ampere: int = 0
    radian: int = 0
    byte: int = 0

    def times(self, other: "Dimension", power: int = 1) -> "Dimension":
        return Dimension(*(mine + power * theirs for mine, theirs in zip(self, other, strict=True)))


class Unit(NamedTuple):
    factor: Decimal  # decimal, so that 71.28 kJ is exactly 71280 J
    dimension: Dimension


class UnknownUnitError(ValueError):
    """`args[0]` is the symbol that is no unit."""


PLAIN = Dimension()
LENGTH = Dimension(metre=1)
ANGLE = Dimension(radian=1)
MASS = Dimension(kilogram=1)
TIME = Dimension(second=1)
ENERGY = Dimension(metre=2, kilogram=1, second=-2)
CHARGE = Dimension(second=1, ampere=1)
VOLTAGE = ENERGY.times(CHARGE, -1)

_FAMILIES: dict[Dimension, dict[str, str | float]] = {
    PLAIN: {"%": "0.01"},
    LENGTH: {"m": "1", "mm": "0.001", "cm": "0.01", "km": "1000", "ft": "0.3048", "mi": "1609.344", "nmi": "1852"},
    Dimension(metre=2): {"ha": "10000", "acre": "4046.8564224"},
    Dimension(metre=3): {"L": "0.001", "mL": "1e-6", "gal": "0.003785411784"},  # the US gallon
    MASS: {"kg": "1", "g": "0.001", "lb": "0.45359237"},
    TIME: {
        "s": "1",
        "ms": "0.001",
        "us": "1e-6",
        "min": "60",
        "h": "3600",
        "d": "86400",
        "week": "604800",
        "month": "2629800",  # a twelfth of a year
        "year": "31557600",
    },
    ENERGY: {"J": "1", "mJ": "0.001", "kJ": "1000", "MJ": "1e6", "mWh": "3.6", "Wh": "3600", "kWh": "3.6e6"},
    CHARGE: {"C": "1", "mAh": "3.6", "Ah": "3600"},
    VOLTAGE: {"V": "1", "mV": "0.001"},
    ENERGY.times(TIME, -1): {"W": "1", "mW": "0.001", "kW": "1000"},
    Dimension(ampere=1): {"A": "1", "mA": "0.001"},
    Dimension(second=-1): {"Hz": "1", "kHz": "1000"},
    Dimension(metre=1, second=-1): {"kn": 1852 / 3600, "mph": "0.44704"},
    ANGLE: {"rad": "1", "deg": math.pi / 180, "°": math.pi / 180},
    Dimension(byte=1): {"B": "1", "kB": "1000", "MB": "1e6", "bit": "0.125", "kbit": "125", "Mbit": "125000"},
}
UNITS = {
    symbol: Unit(Decimal(factor), dimension)
    for dimension, family in _FAMILIES.items()
    for symbol, factor in family.items()
}

# What people write out, to suggest the symbol.
SPELLED_OUT = {
    "meter": "m", "metre": "m", "sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "degree": "deg",
    "radian": "rad", "joule": "J", "watt": "W", "volt": "V", "gram": "g", "kilogram": "kg", "percent": "%",
    "knot": "kn", "kph": "km/h", "kmh": "km/h", "mp": "m/s", "feet": "ft", "byte": "B", "KB": "kB",
    "bp": "bit/s", "kbp": "kbit/s", "Mbp": "Mbit/s", "mbp": "Mbit/s", "day": "d", "week": "week", "month": "month",
    "year": "year", "yr": "year", "mile": "mi", "hectare": "ha", "acre": "acre", "l": "L", "litre": "L", "liter": "L",
    "gallon": "gal", "lb": "lb", "pound": "lb",
}  # fmt: skip

# The SI symbol of each dimension that has a name, and the name.
_NAMED = {
    "m": "a length", "s": "a time", "kg": "a mass", "J": "an energy", "C": "a charge", "W": "a power",
    "A": "a current", "V": "a voltage", "Hz": "a frequency", "rad": "an angle", "m/s": "a speed", "m^2": "an area",
    "m/s^2": "an acceleration", "rad/s": "a turn rate", "J/m": "an energy per distance", "C/m": "a charge per distance",
    "m^3": "a volume", "B": "an amount of data", "B/s": "a data rate",
}  # fmt: skip
_FACTOR = re.compile(r"([*/]?)([^*/^0-9]+)(?:\^?(-?[0-9]))?")


@lru_cache(maxsize=512)
def parse_unit(text: str) -> Unit:
    """Read `kJ`, `J/m`, `m/s^2` or the empty text."""
    plain = text.replace("²", "^2").replace("³", "^3").replace("·", "*")
    factor, dimension, position = Decimal(1), PLAIN, 0
    while position < len(plain):
        match = _FACTOR.match(plain, position)
        if not match or match[2] not in UNITS or position > 40:
            raise UnknownUnitError(match[2] if match else text)
        power = int(match[3] or 1) * (-1 if match[1] == "/" else 1)
        factor *= UNITS[match[2]].factor ** power
        dimension = dimension.times(UNITS[match[2]].dimension, power)
        position = match.end()
    return Unit(factor, dimension)


def unit_meant(word: str) -> str | None:
    """By one that is no unit's symbol."""
    in_any_case = (symbol for symbol in UNITS if symbol.lower() == word.lower())
    return SPELLED_OUT.get(word.lower().removesuffix("s")) or next(in_any_case, None)


def si_symbol(dimension: Dimension) -> str:
    for symbol in _NAMED:
        if parse_unit(symbol).dimension == dimension:
            return symbol
    powers = list(zip(("m", "kg", "s", "A", "rad", "B"), dimension, strict=True))
    above = "*".join(symbol + (f"^{power}" if power > 1 else "") for symbol, power in powers if power > 0)
    below = "".join(f"/{symbol}" + (f"^{-power}" if power < -1 else "") for symbol, power in powers if power < 0)
    return above + below


def describe(dimension: Dimension) -> str:
    symbol = si_symbol(dimension)
    return _NAMED.get(symbol, f"a quantity in {symbol}") if symbol else "a plain number"


def from_si(value: float, unit: str) -> float:
    return value / float(parse_unit(unit).factor)


def format_quantity(value: float | bool | str, unit: str = "") -> str:
    """A value for people to read: no exponent at everyday sizes, and no more digits than help."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return value
    number = f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"
    return f"{number} {unit}".rstrip()
