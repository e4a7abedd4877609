"""Splits metrics into what a run measures and the arithmetic round that, which can then change without a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from teamsmith.goals.metrics import Meter
from teamsmith.model.censoring import Censored
from teamsmith.model.criteria import Metric
from teamsmith.model.expressions import Call, Expression, Lookup, Reference, as_function, references
from teamsmith.model.frozen import digest
from teamsmith.model.run import Run, Term
from teamsmith.model.units import parse_unit

_MARK = "#"


class Terms:
    """A term is a largest part of a metric that reads the run and holds no constant. It is known by its hash."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._metrics = metrics
        self._whole = [metric for metric in metrics if _is_a_term(metric.expression)]
        inner: dict[str, Expression] = {}
        for metric in (each for each in metrics if not _is_a_term(each.expression)):
            _split(metric.expression, inner)
        self._inner = {key: as_function(term) for key, term in inner.items()}

    def keys(self) -> list[str]:
        return sorted({*self._inner, *(_key(metric.expression) for metric in self._whole)})

    def measure(self, lookup: Lookup) -> dict[str, Term]:
        """Those that are not a whole metric, which a run stores anyway."""
        values = {key: function(lookup) for key, function in self._inner.items()}
        return {key: (float(each), each.limit) if type(each) is Censored else each for key, each in values.items()}

    def of(self, run: Run) -> dict[str, Term]:
        """All, of a run that was measured by these metrics."""
        terms, values = dict(run.terms), run.metrics | run.readings
        for metric in (each for each in self._whole if each.name in values):
            factor, limit = float(parse_unit(metric.unit).factor), run.censored.get(metric.name)
            value = values[metric.name] * factor if metric.unit else values[metric.name]
            terms[_key(metric.expression)] = value if limit is None else (value, limit * factor)
        return terms

    def meter(self) -> Meter:
        """That reads them through `with_terms`."""
        return Meter([each.model_copy(update={"expression": _split(each.expression, {})}) for each in self._metrics])


def with_terms(terms: Mapping[str, Term], others: Lookup) -> Lookup:
    def lookup(reference: Reference) -> Any:
        if not reference.name.startswith(_MARK):
            return others(reference)
        return Censored(*term) if isinstance(term := terms.get(reference.name[1:]), tuple) else term

    return lookup


def _key(term: Expression) -> str:
    return digest(term.model_dump_json())[:10]


def _split(expression: Expression, terms: dict[str, Expression]) -> Expression:
    if _is_a_term(expression):
        terms[key := _key(expression)] = expression
        return Reference(source="variable", name=_MARK + key)
    if not isinstance(expression, Call):
        return expression
    return Call(function=expression.function, arguments=tuple(_split(each, terms) for each in expression.arguments))


def _is_a_term(expression: Expression) -> bool:
    if isinstance(expression, Call) and (expression.function == "python" or expression.function.endswith("_of_sample")):
        return True
    return _is_bare(expression) and any(each.source in ("goal", "robot") for each in references(expression))


def _is_bare(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return all(map(_is_bare, expression.arguments))
    return isinstance(expression, Reference) and expression.source != "metric"
