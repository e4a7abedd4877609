"""Writes UVL's constraints in the mission language."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from teamsmith.dsl.importers.features import Feature, FeatureModel, Formula
from teamsmith.dsl.importers.naming import Names
from teamsmith.dsl.syntax.parser import parse
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source
from teamsmith.model import limits
from teamsmith.model.expressions import COMPARISONS
from teamsmith.support.errors import suggest

_WORDS = {"<=>": "iff", "=>": "implies", "|": "or", "&": "and"}
_LISTS = {"or": "any", "and": "all", "+": "sum"}
_LONGEST_RUN = 5
_IFF, _IMPLIES, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SINGLE = range(9)
_STRENGTHS = {"iff": _IFF, "implies": _IMPLIES, "or": _OR, "and": _AND, "+": _SUM, "*": _PRODUCT, "/": _PRODUCT}


class InexpressibleError(Exception):
    """A sound constraint that the mission cannot hold. The message completes "because ..."."""


class _Text(NamedTuple):
    text: str
    strength: int = _SINGLE

    def above(self, strength: int) -> str:
        return self.text if self.strength > strength else f"({self.text})"


class ConstraintWriter:
    def __init__(self, model: FeatureModel, names: Names, constants: Mapping[tuple[str, str], str]) -> None:
        """`constants` names those that hold attributes, by feature and attribute."""
        self._model = model
        self._names = names
        self._constants = constants
        self._features = {feature.name: feature for feature in model.root.family()}

    def write(self, formula: Formula) -> str:
        text = self._flag(formula).text
        if text.count("(") >= limits.NESTING or text.count(" ") >= limits.EXPRESSION_DEPTH:
            try:
                parse(Source("", f"mission trial {{ constraint {text} }}"))
            except MistakeError as mistake:
                raise InexpressibleError(mistake.diagnostic.message.replace("this expression", "it")) from None
        return text

    def _flag(self, formula: Formula) -> _Text:
        operator, operands = formula.operator, formula.operands
        if operator == "name":
            feature, attribute = self._find(formula)
            if attribute:
                raise InexpressibleError(f"it reads the attribute '{attribute}' as true or false")
            return _Text(self._names[feature.name])
        if operator == "!":
            return _Text(f"not {self._flag(operands[0]).above(_AND)}", _NOT)
        if operator in COMPARISONS:
            return _joined(operator, [self._number(operand) for operand in operands])
        return _joined(_WORDS[operator], [self._flag(operand) for operand in operands])

    def _number(self, formula: Formula) -> _Text:
        operator, operands = formula.operator, formula.operands
        if operator == "number":
            return _Text(formula.text)
        if operator in ("text", "len"):
            raise InexpressibleError("it reads text")
        if operator in ("name", "floor", "ceil"):
            return self._value(operands[0] if operands else formula, operator)
        if operator in ("sum", "avg"):
            return self._aggregate(formula)
        if operator == "-":
            return _Text(f"-{self._number(operands[0]).above(_SUM)}", _PRODUCT)
        parts = [self._number(operand) for operand in operands]
        # In a mission, a division by zero rules a design out even where the rest of the constraint allows it.
        if operator == "/" and not (operands[1].operator == "number" and Decimal(operands[1].text)):
            raise InexpressibleError("it divides by something that may be zero")
        return _joined(operator, parts)

    def _value(self, name: Formula, function: str) -> _Text:
        feature, attribute = self._find(name)
        if attribute:
            return self._attribute(feature, attribute, function)
        if feature.value_type != "Boolean":
            raise InexpressibleError(f"it reads the value of the {feature.value_type} feature '{feature.name}'")
        if feature.copies:
            raise InexpressibleError(f"it counts the copies of '{feature.name}'")
        return _Text(f"count({self._names[feature.name]})")

    def _attribute(self, feature: Feature, attribute: str, function: str = "name") -> _Text:
        """0 where the feature is not chosen."""
        value = feature.attributes[attribute]
        if value is None:
            raise InexpressibleError(f"the attribute '{attribute}' of '{feature.name}' is not a number")
        if function == "name":
            factor = self._constants.get((feature.name, attribute), f"{value:f}")
        else:
            factor = str(math.floor(value) if function == "floor" else math.ceil(value))
        return _Text(f"{factor} * count({self._names[feature.name]})", _PRODUCT)

    def _aggregate(self, formula: Formula) -> _Text:
        *scope, attribute = formula.operands
        if scope and scope[0].text not in self._features and attribute.text in self._features:
            scope, attribute = [attribute], scope[0]  # the grammar does not say which comes first
        family = list((self._find(scope[0])[0] if scope else self._model.root).family())
        if self._model.imports or any(feature.copies for feature in family):
            raise InexpressibleError("it adds up over imported features or copies")
        holders = [feature for feature in family if attribute.text in feature.attributes]
        known = [name for feature in self._features.values() for name in feature.attributes]
        if attribute.text not in known and attribute.text in self._features:
            raise InexpressibleError(f"it adds up the values of the feature '{attribute.text}'")
        if attribute.text not in known:
            message = f"no feature has the attribute '{attribute.text}'"
            raise MistakeError(attribute.span, message, suggest(attribute.text, known))
        if not holders:
            return _Text("0")
        total = f"sum({', '.join(self._attribute(feature, attribute.text).text for feature in holders)})"
        if formula.operator == "sum":
            return _Text(total)
        return _Text(f"{total} / max(1, count({', '.join(self._names[each.name] for each in holders)}))", _PRODUCT)

    def _find(self, name: Formula) -> tuple[Feature, str]:
        """The feature that is named, and its attribute if one is."""
        if name.text in self._features:
            return self._features[name.text], ""
        owner, _, attribute = name.text.rpartition(".")
        if owner in self._features and attribute in self._features[owner].attributes:
            return self._features[owner], attribute
        if any(name.text.startswith(f"{prefix}.") for prefix in self._model.imports):
            raise InexpressibleError(f"'{name.text}' is in an imported model")
        if owner in self._features:
            hint = suggest(attribute, self._features[owner].attributes)
            raise MistakeError(name.span, f"'{owner}' has no attribute '{attribute}'", hint)
        raise MistakeError(name.span, f"no feature is called '{name.text}'", suggest(name.text, self._features))


def _joined(word: str, parts: Sequence[_Text]) -> _Text:
    if len(parts) > _LONGEST_RUN:
        return _Text(f"{_LISTS[word]}({', '.join(part.text for part in parts)})")
    strength = _STRENGTHS.get(word, _COMPARISON)
    text = f" {word} ".join(part.above(strength) for part in parts)
    return _Text(text.replace(" + -", " - "), strength)
