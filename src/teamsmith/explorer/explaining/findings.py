"""What can be said about one requirement or objective, in a sentence and in JSON."""

from typing import Any, Literal

from teamsmith.model.describing import with_doubt
from teamsmith.model.frozen import Frozen
from teamsmith.model.units import format_quantity


class Side(Frozen):
    designs: int
    passes: int | None = None  # for a requirement
    mean: float | None = None  # for an objective

    @property
    def share(self) -> float:
        return (self.passes or 0) / self.designs


class Finding(Frozen):
    algorithm: str | None  # the only one that it is about
    factors: tuple[str, ...]
    having: Side
    lacking: Side
    chance: float  # of so clear a result in noise, after allowing for all that was tried
    of_errors: bool = False  # what is counted is designs whose runs all come to their end

    def to_json(self) -> dict[str, Any]:
        return {"text": str(self), **self.model_dump(mode="json", exclude_none=True, exclude={"of_errors"})}

    def _opened(self, sentence: str, among: str = "") -> str:
        scope = [f"{lead} {it}" for lead, it in (("with", self.algorithm), ("among designs with", among)) if it]
        whole = ", ".join([*scope, sentence])
        starts_with_a_name = not (scope or whole.startswith(("it ", "the ", "adding ", "dropping ")))
        return f"{whole}." if starts_with_a_name else f"{whole[0].upper()}{whole[1:]}."


class Rule(Finding):
    """Designs with these traits, against the others."""

    kind: Literal["rule"] = "rule"
    traits: tuple[str, ...]
    among: tuple[str, ...]  # what earlier rules have narrowed the designs to
    unit: str
    entangled: str | None  # another trait that splits these designs nearly alike

    @property
    def is_exact(self) -> bool:
        return all(side.passes in (0, side.designs) for side in (self.having, self.lacking))

    def __str__(self) -> str:
        traits, having, lacking = " and ".join(self.traits), self.having, self.lacking
        if having.passes is None or lacking.passes is None:
            assert having.mean is not None and lacking.mean is not None
            sentence = (
                f"it averages {format_quantity(having.mean, self.unit)} in the {having.designs:,} designs with "
                f"{traits}, against {format_quantity(lacking.mean, self.unit)} in the other {lacking.designs:,}"
            )
        elif self.of_errors:
            sentence = (
                f"the runs end without an error in {having.passes:,} of {having.designs:,} designs with {traits}, "
                f"against {lacking.passes:,} of {lacking.designs:,} others"
            )
        else:
            verb = "is met more often with" if having.share > lacking.share else "is met less often with"
            verb = "is always met with" if having.passes == having.designs else verb
            verb = "needs" if not lacking.passes else "is never met with" if not having.passes else verb
            sentence = (
                f"it {verb} {traits}: {having.passes:,} of {having.designs:,} such designs meet it, "
                f"against {lacking.passes:,} of {lacking.designs:,} others"
            )
        doubt = f" In this sample that can hardly be told from {self.entangled}." if self.entangled else ""
        return self._opened(sentence, " and ".join(self.among)) + doubt


class Lever(Finding):
    """One choice changed, between designs that are otherwise the same."""

    kind: Literal["lever"] = "lever"
    to: str
    instead_of: str
    measure: str | None  # None if only passing was compared
    unit: str
    difference: float
    half_width: float
    agreeing: int  # pairs in which the difference has that sign
    pairs: int

    @property
    def is_decisive(self) -> bool:
        return self.lacking.passes == 0

    def __str__(self) -> str:
        having, lacking = self.having, self.lacking
        change = f"{self.to} in place of {self.instead_of}"
        if (adding := self.instead_of.startswith("no ")) or self.to.startswith("no "):
            change = f"adding {self.to}" if adding else f"dropping {self.instead_of}"
        support = "all" if self.agreeing == self.pairs else f"{self.agreeing:,} of"
        amount = with_doubt(abs(self.difference), self.half_width, self.unit)
        effect = f"{'raises' if self.difference > 0 else 'lowers'} {self.measure} by {amount}"
        mends, verb = (
            ("avoids an error", "run to the end") if self.of_errors else ("turns a miss into a pass", "meet it")
        )
        sentence = f"{change} {effect if self.measure else mends} ({support} {self.pairs:,} like-for-like pairs)"
        if having.passes is not None:
            counts = (
                f"{having.passes:,} of {having.designs:,} {verb}, against {lacking.passes:,} of {lacking.designs:,}"
            )
            sentence = (f"{self.factors[0]} decides it: " if self.is_decisive else "") + f"{sentence}; {counts}"
        return self._opened(sentence)
