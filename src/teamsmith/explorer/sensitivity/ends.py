"""Searches outwards from a constant's value for where the choice changes."""

from collections.abc import Callable, Iterator

from teamsmith.explorer.sensitivity.contest import Contest, Finding, Upset, Variant
from teamsmith.explorer.sensitivity.results import End
from teamsmith.model.design import Design
from teamsmith.model.figures import Figure

FACTORS = (1.2, 1.5, 2.0, 4.0)
_RESOLUTION, _UNDER_NOISE = 0.002, 0.02  # as shares of the value
_OF_THE_WAY = 0.2  # from the constant's own value, which is near enough under noise


class EndSearch:
    """In one direction. It takes the choice to change only once between two values that it has tried."""

    def __init__(self, contest: Contest, figure: Figure, variant: Callable[[float], Variant | None], sign: int) -> None:
        self._contest, self._figure, self._variant, self._sign = contest, figure, variant, sign
        value = figure.value
        # A count: the model takes its neighbours, and nothing between them.
        self._is_whole = (
            value.is_integer() and not variant(value + 0.5) and not variant(value - 0.5) and not figure.unit
        )
        self._found = {value: Finding(Upset.NONE, True)}
        self._with_all_rivals = {value}

    def end(self, describe: Callable[[Design], str]) -> End:
        tried = self._figure.value
        for tried in self._steps():
            if self._probe(tried).upset == Upset.SHOWN:
                break
        brackets = {upset: self._bracket(upset) for upset in (Upset.BY_VERDICT, Upset.SHOWN, Upset.POSSIBLE)}
        by_verdict, shown, possible = brackets.values()
        if not possible:
            return End(tried=tried)
        finding = self._found[(by_verdict or possible)[1]]
        rival = next(iter(finding.rivals), None) if not (finding.breaks or finding.trouble) else None
        is_sharp = shown == possible and not finding.is_noisy
        return End(
            tried=tried,
            holds=by_verdict and by_verdict[0],
            interval=None if is_sharp else (possible[0], shown and shown[1]),
            breaks=finding.breaks,
            trouble=finding.trouble,
            rival=rival,
            rival_description=describe(rival) if rival else "",
        )

    def _steps(self) -> Iterator[float]:
        """They reach as far as the constant is uncertain too, and end where the model refuses its value."""
        value, doubt, last = self._figure.value, self._figure.doubt, self._figure.value
        steps = [value * factor ** (self._sign if value > 0 else -self._sign) for factor in FACTORS]
        steps += [doubt.quantile(0.5 + 0.499 * self._sign)] if doubt else []
        for step in sorted((float(round(each)) if self._is_whole else each for each in steps), key=self._outwards):
            if self._outwards(step) <= self._outwards(last):
                continue
            if not self._variant(step):
                valid = last
                while (middle := self._middle(valid, step, _RESOLUTION)) is not None:
                    valid, step = (middle, step) if self._variant(middle) else (valid, middle)
                yield from [valid] if valid != last else []
                return
            yield (last := step)

    def _bracket(self, upset: Upset) -> tuple[float, float] | None:
        """The last value without that upset, and the first with it."""
        while True:
            values = sorted(self._found, key=self._outwards)
            if (first := next((n for n, at in enumerate(values) if self._found[at].upset >= upset), None)) is None:
                return None
            inner, outer = values[first - 1 : first + 1]
            beyond = self._found[outer]
            changed = next((at for at in values if self._found[at].upset >= Upset.BY_VERDICT), values[-1])
            way = abs((changed if upset == Upset.POSSIBLE else inner) - self._figure.value)
            is_near = beyond.is_noisy and abs(outer - inner) <= _OF_THE_WAY * way * (1 + (upset != Upset.BY_VERDICT))
            middle = self._middle(inner, outer, _UNDER_NOISE if beyond.is_noisy else _RESOLUTION)
            if middle is not None and not is_near:
                self._probe(middle, beyond.rivals[:1])
            elif inner in self._with_all_rivals or upset != Upset.BY_VERDICT:
                return inner, outer
            else:  # another may have taken over on the way
                self._probe(inner)

    def _probe(self, value: float, among: tuple[Design, ...] | None = None) -> Finding:
        self._with_all_rivals |= {value} if among is None else set()
        refused = Finding(Upset.SHOWN, False, trouble="the model refuses that value")
        self._found[value] = self._contest.under(variant, among) if (variant := self._variant(value)) else refused
        return self._found[value]

    def _middle(self, one: float, other: float, resolution: float) -> float | None:
        """None if they are near enough."""
        middle = float(round((one + other) / 2)) if self._is_whole else (one + other) / 2
        size = max(abs(middle), abs(self._figure.doubt.quantile(0.9)) / 100 if self._figure.doubt else 0.0)
        return None if middle in (one, other) or abs(one - other) <= resolution * size else middle

    def _outwards(self, value: float) -> float:
        return self._sign * value
