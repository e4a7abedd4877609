"""A model's named constants, as far as they can be varied."""

from collections.abc import Callable

from teamsmith.model.describing import in_unit
from teamsmith.model.frozen import Frozen
from teamsmith.model.units import from_si
from teamsmith.model.values import Distribution


class Figure(Frozen):
    name: str
    value: float  # the mean, if it is drawn at random
    unit: str  # in SI
    written_unit: str
    law: Distribution | None = None  # if it is drawn at random in each run
    doubt: Distribution | None = None  # what its true value may be

    def setting(self, value: float, write: Callable[[float], str] | None = None) -> str:
        """As `--set` would take it, by default exactly. One that is drawn at random is scaled as a whole."""
        write = write or (lambda each: f"{each!r} {self.unit}")
        if not (law := self.law):
            return write(value)
        first, second, offset = (write(each * value / self.value) for each in (law.first, law.second, law.offset))
        drawn = f"{law.law}({first})" if law.law == "exponential" else f"{law.law}({first}, {second})"
        return f"{offset} + {drawn}" if law.offset else drawn

    def written(self, value: float, digits: int = 5) -> str:
        """As people write it in a model."""
        return f"{float(f'{from_si(value, self.written_unit):.{digits}g}'):.12g} {self.written_unit}".rstrip()

    def shown(self, value: float) -> str:
        return in_unit(value, self.written_unit)
