"""What `sensitivity` has found, for people and as JSON."""

import math
from typing import Any

from teamsmith.explorer.store import Fact
from teamsmith.explorer.uncertainty import Interval
from teamsmith.model.design import Design
from teamsmith.model.figures import Figure
from teamsmith.model.frozen import Frozen
from teamsmith.support.errors import counted, listed


class End(Frozen):
    tried: float  # the furthest value
    holds: float | None = None  # the last at which the verdicts keep the choice, if they change it
    interval: tuple[float, float | None] | None = None  # under noise: the last that is safe, and the first that is not
    breaks: tuple[str, ...] = ()
    trouble: str = ""
    rival: Design | None = None
    rival_description: str = ""

    @property
    def outcome(self) -> str:
        if self.rival:
            verb = "may take over" if self.holds is None else "takes over"
            return f"{self.rival_description} {verb} (design {self.rival.id})"
        return self.trouble or f"it misses {listed(self.breaks) or 'a requirement'}"

    def to_json(self) -> dict[str, Any]:
        return {
            "tried": self.tried,
            "interval": self.interval and list(self.interval),
            "breaks": list(self.breaks),
            "takes_over": self.rival and self.rival.id,
            "text": self.outcome if self.holds is not None or self.interval else None,
        }


class Input(Frozen):
    figure: Figure
    below: End
    above: End

    @property
    def room(self) -> tuple[float, float]:
        """To the nearer end, as a share of the value. Then likewise to where the choice may change."""
        ends, value = (self.below, self.above), self.figure.value
        bounds = [end.holds for end in ends], [end.interval and end.interval[0] for end in ends]
        first, second = (
            [abs(each - value) / (abs(value) or 1.0) for each in own if each is not None] for own in bounds
        )
        return min(first, default=math.inf), min(second, default=math.inf)

    def sentences(self) -> list[str]:
        figure, ends = self.figure, {"Below": self.below, "Above": self.above}
        low, high = (
            f"{figure.shown(end.tried)} (the {word} tried)" if end.holds is None else self._with_change(end.holds)
            for end, word in ((self.below, "least"), (self.above, "most"))
        )
        lines = [f"{figure.name} = {figure.shown(figure.value)}: holds from {low} to {high}"]
        for word, end in ends.items():
            if end.holds is not None:
                lines.append(f"{word} that, {end.outcome}.{self._doubt(end)}")
            elif end.interval:
                lines.append(f"{word} {figure.shown(end.interval[0])}, {end.outcome}.")
        return lines

    def to_json(self) -> dict[str, Any]:
        figure = self.figure
        return {
            "name": figure.name,
            "value": figure.value,
            "unit": figure.unit,
            "holds_from": self.below.holds,
            "holds_to": self.above.holds,
            "below": self.below.to_json(),
            "above": self.above.to_json(),
        }

    def _with_change(self, value: float) -> str:
        change = f" ({100 * (value - own) / abs(own):+.3g} %)" if (own := self.figure.value) else ""
        return self.figure.shown(value) + change

    def _doubt(self, end: End) -> str:
        if not end.interval:
            return ""
        safe, unsafe = end.interval
        until = "further than was tried" if unsafe is None else self.figure.shown(unsafe)
        return f" Chance blurs this end: it lies between {self.figure.shown(safe)} and {until}."


class Odds(Frozen):
    chance: float
    interval: Interval
    samples: int
    shares: dict[str, float]  # of the doubt, that measuring each constant would remove; the largest first

    @property
    def worth_measuring(self) -> str | None:
        return next((name for name, share in self.shares.items() if share > 0), None)

    def sentences(self) -> list[str]:
        chance, low, high = (f"{100 * each:.0f}" for each in (self.chance, *self.interval))
        lines = [
            f"If all uncertain constants vary together, the chance that this is the right choice is {chance} % "
            f"({low} to {high} %, from {counted(self.samples, 'draw')})."
        ]
        if name := self.worth_measuring:
            lines.append(f"Measure {name} first: knowing it would remove {100 * self.shares[name]:.0f} % of the doubt.")
        return lines


class Sensitivity(Frozen):
    design: Design
    description: str
    is_best: bool
    inputs: tuple[Input, ...]  # the tightest first
    skipped: dict[str, str]  # constants, each with why
    odds: Odds | None
    rivals: int
    seeds: int  # that a design has run on at each value, or 0 if chance played no part
    basis: str = ""  # a hash of the study as it was

    def __str__(self) -> str:
        stays = "stays the best" if self.is_best else "passes, and no other overtakes it"
        lines = [f"{self.description}  (design {self.design.id})", f"It {stays} while one constant at a time is off:"]
        for first, *others in (each.sentences() for each in self.inputs):
            lines += ["", first, *(f"  {line}" for line in others)]
        lines += ["", *self.odds.sentences()] if self.odds else []
        return "\n".join((*lines, "", *self.notes()))

    def notes(self) -> list[str]:
        seeds = f" Where chance plays a part, each value had {counted(self.seeds, 'seed')}." if self.seeds else ""
        skipped = [f"{name} was not varied, as {reason}." for name, reason in self.skipped.items()]
        return [f"It was compared with {counted(self.rivals, 'other design')} of the study.{seeds}", *skipped]

    def to_json(self) -> dict[str, Any]:
        odds = self.odds
        return {
            "design": self.design.id,
            "inputs": [each.to_json() for each in self.inputs],
            "skipped": self.skipped,
            "seeds": self.seeds,
            "odds": odds and {**odds.model_dump(mode="json"), "worth_measuring": odds.worth_measuring},
        }


SENSITIVITY: Fact[Sensitivity | None] = Fact("sensitivity", Sensitivity | None, lambda: None)  # type: ignore[arg-type]
