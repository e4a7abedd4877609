"""The canonical layout. Only white space changes, and the author's line breaks stay."""

from dataclasses import fields, is_dataclass

from teamsmith.dsl.formatting.lines import lay_out
from teamsmith.dsl.formatting.pieces import Piece, split
from teamsmith.dsl.syntax.nodes import Statement
from teamsmith.dsl.syntax.parser import parse
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.support.errors import InputError, ModelError


def format_text(source: Source) -> str:
    """Raises ModelError if the text does not parse."""
    try:
        tree = parse(source)
    except MistakeError as mistake:
        raise ModelError([mistake.diagnostic]) from None
    pieces = split(source, tree)
    text = lay_out(pieces)
    if text != source.text and not _says_the_same(Source(source.name, text), tree, pieces):
        message = f"{source.name} would read differently in the canonical layout, so it was left as it is."
        raise InputError(f"{message} Look for a unit that touches a sign, and put its quantity in brackets.")
    return text


def _says_the_same(formatted: Source, tree: Statement, pieces: list[Piece]) -> bool:
    """Spaces decide where a unit ends, so both the tokens and the tree are compared."""
    try:
        again = parse(formatted)
    except MistakeError:
        return False
    same_tokens = [piece.text for piece in split(formatted, again)] == [piece.text for piece in pieces]
    return same_tokens and _without_places(again) == _without_places(tree)


def _without_places(node: object) -> object:
    if isinstance(node, Span):
        return None
    if isinstance(node, tuple):
        return [_without_places(each) for each in node]
    if is_dataclass(node):
        return type(node), [_without_places(getattr(node, field.name)) for field in fields(node)]
    return node
