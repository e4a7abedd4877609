"""Parses UVL with the uvlparser library, and turns the result into a `FeatureModel`."""

import re
from decimal import Decimal
from typing import Any

from antlr4 import CommonTokenStream, InputStream, PredictionContextCache, PredictionMode, Token
from antlr4.atn.LexerATNSimulator import LexerATNSimulator
from antlr4.dfa.DFA import DFA
from antlr4.error.ErrorListener import ErrorListener
from uvl.UVLCustomLexer import UVLCustomLexer
from uvl.UVLPythonParser import UVLPythonParser

from teamsmith.dsl.importers.features import Feature, FeatureGroup, FeatureModel, Formula
from teamsmith.dsl.importers.uvl_scanner import CUT_SHORT, scan
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span

_QUOTING = 'A name that is a keyword, or is not plain letters, digits and _, goes in "double quotes", with no dot.'


def parse_uvl(source: Source) -> FeatureModel:
    scanned = scan(source)
    # The grammar allows no empty line before `namespace`.
    reader = _Reader(source, len(scanned) - len(scanned.lstrip()), scanned.strip())
    return reader.model()


class _CachingSimulator(LexerATNSimulator):  # type: ignore[misc]
    """The lexer's one predicate, on spaces at the very start, keeps ANTLR from caching: that is 10 times slower."""

    def evaluatePredicate(self, *arguments: Any) -> bool:  # noqa: N802
        return False

    def computeStartState(self, *arguments: Any) -> Any:  # noqa: N802
        state = super().computeStartState(*arguments)
        state.hasSemanticContext = False
        return state


class _Reader(ErrorListener):  # type: ignore[misc]
    def __init__(self, source: Source, offset: int, text: str) -> None:
        self._source = source
        self._offset = offset
        self._text = text
        self._constraints: list[Formula] = []

    def model(self) -> FeatureModel:
        tree = self._tree()
        if not tree.features():
            raise MistakeError(self._between(0, 1), "this file has no 'features' section", CUT_SHORT)
        root = self._feature(tree.features().feature())
        if tree.constraints():
            self._constraints += [self._formula(line.constraint()) for line in tree.constraints().constraintLine()]
        lines = tree.imports().importLine() if tree.imports() else ()
        imports = {_name(line.alias or line.ns): self._span(line.ns) for line in lines}
        namespace = _name(tree.namespace().reference()) if tree.namespace() else ""
        return FeatureModel(namespace, imports, root, self._constraints)

    def _tree(self) -> Any:
        lexer = UVLCustomLexer(InputStream(self._text))
        automata = [DFA(state, number) for number, state in enumerate(lexer.atn.decisionToState)]
        lexer._interp = _CachingSimulator(lexer, lexer.atn, automata, PredictionContextCache())
        parser = UVLPythonParser(CommonTokenStream(lexer))
        parser._interp.predictionMode = PredictionMode.SLL
        for recognizer in (lexer, parser):
            recognizer.removeErrorListeners()
            recognizer.addErrorListener(self)
        return parser.featureModel()

    def syntaxError(self, recognizer: Any, token: Any, *details: Any) -> None:  # noqa: N802
        if token is None:
            start = recognizer._tokenStartCharIndex
            raise MistakeError(self._between(start, start + 1), f"UVL cannot have {self._text[start]} here", _QUOTING)
        layout = token.type in (Token.EOF, recognizer.NEWLINE, recognizer.INDENT, recognizer.DEDENT)
        if not layout:
            expected = recognizer.getExpectedTokens()
            hint = _QUOTING
            if recognizer.MANDATORY in expected:
                hint = "Under a feature comes a group: mandatory, optional, or, alternative or [n..m]."
            elif recognizer.DEDENT in expected and isinstance(recognizer._ctx, recognizer.FeaturesContext):
                hint = "A model has one root feature."
            elif isinstance(recognizer._ctx, recognizer.FeatureModelContext):
                hint = "The sections are namespace, include, imports, features and constraints, in that order."
            span = self._between(token.start, token.stop + 1)
            raise MistakeError(span, f"UVL cannot have '{span.text}' here", hint)
        # The positions of the tokens that stand for layout are only roughly right.
        end = len(self._text[: token.stop + 1].rstrip())
        if token.type == Token.EOF or end == len(self._text):
            end = len(self._text)
            raise MistakeError(self._between(end - 1, end), "the file ends in the middle of the model", CUT_SHORT)
        if token.type == recognizer.INDENT:
            raise MistakeError(self._between(token.stop + 1, token.stop + 2), "this line is indented too far")
        hint = "Finish the line, or indent what belongs under it."
        raise MistakeError(self._between(end - 1, end), "something is missing after this", hint)

    def _between(self, start: int, end: int) -> Span:
        return Span(self._source, self._offset + start, self._offset + end)

    def _span(self, node: Any) -> Span:
        return self._between(node.start.start, node.stop.stop + 1)

    def _feature(self, node: Any) -> Feature:
        feature = Feature(_name(node.reference()), self._span(node.reference()))
        if node.featureType():
            feature.value_type = node.featureType().getText()
        if node.featureCardinality():
            copies = node.featureCardinality().CARDINALITY().getText()
            feature.copies = "" if copies in ("[1]", "[1..1]") else copies
        for attribute in node.attributes().attribute() if node.attributes() else ():
            self._attribute(feature, attribute)
        feature.groups = [self._group(group) for group in node.group()]
        return feature

    def _attribute(self, feature: Feature, node: Any) -> None:
        if rules := node.constraintAttribute():
            written = rules.constraintList().constraint() if hasattr(rules, "constraintList") else [rules.constraint()]
            self._constraints += map(self._formula, written)
            return
        key, value = node.valueAttribute().key(), node.valueAttribute().value()
        if _name(key) in feature.attributes:
            raise MistakeError(self._span(key), f"'{feature.name}' has the attribute '{_name(key)}' twice")
        is_number = value and (value.FLOAT() or value.INTEGER())
        feature.attributes[_name(key)] = Decimal(value.getText()) if is_number else None

    def _group(self, node: Any) -> FeatureGroup:
        members = [self._feature(member) for member in node.groupSpec().feature()]
        word, size = node.start.text, len(members)
        named = {"mandatory": (size, size), "optional": (0, size), "or": (1, size), "alternative": (1, 1)}
        span = self._between(node.start.start, node.start.stop + 1)
        if word in named:
            return FeatureGroup(word if word in ("mandatory", "optional") else "choice", span, *named[word], members)
        ends = [size if end == "*" else int(Decimal(end)) for end in re.findall(r"-?\d+|\*", word)]
        if min(ends) < 0 or (ends[0] > ends[-1] and "*" not in word):
            raise MistakeError(span, f"{word} is not a range of counts", "Write the smaller first, 0 or more.")
        return FeatureGroup("choice", span, ends[0], min(ends[-1], size), members)

    def _formula(self, node: Any) -> Formula:
        node = _bare(node)
        span, parts = self._span(node), node.children
        if isinstance(node, UVLPythonParser.ReferenceContext):
            return Formula("name", span, text=_name(node))
        if len(parts) == 1:
            return Formula("text" if node.getText().startswith("'") else "number", span, text=node.getText())
        if _is_token(parts[0]):  # a negation or a function
            operands = [self._formula(part) for part in parts if not _is_token(part)]
            return Formula(parts[0].getText(), span, tuple(operands))
        operator = parts[1].getText()
        signs = {"&": ("&",), "|": ("|",), "+": ("+", "-"), "-": ("+", "-")}.get(operator)
        if signs is None:
            return Formula(operator, span, (self._formula(parts[0]), self._formula(parts[2])))
        # A long run is a deep tree, so it is walked in a loop.
        operands = []
        while len(node.children) == 3 and _is_token(sign := node.children[1]) and sign.getText() in signs:
            operand = self._formula(node.children[2])
            operands.append(Formula("-", operand.span, (operand,)) if sign.getText() == "-" else operand)
            node = _bare(node.children[0])
        return Formula(signs[0], span, (self._formula(node), *reversed(operands)))


def _is_token(node: Any) -> bool:
    return hasattr(node, "symbol")


def _bare(node: Any) -> Any:
    """Without its brackets, and without the rules that only give it a precedence."""
    while not isinstance(node, UVLPythonParser.ReferenceContext):
        first = node.children[0]
        if _is_token(first) and first.getText() == "(":
            node = node.children[1]
        elif len(node.children) == 1 and not _is_token(first):
            node = first
        else:
            break
    return node


def _name(node: Any) -> str:
    return str(node.getText()).replace('"', "")
