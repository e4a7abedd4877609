"""Reads `2 of team except ada, bert`: which robots or parts a goal or a fault is about."""

from collections.abc import Sequence
from typing import NamedTuple

from teamsmith.dsl.syntax.nodes import Node, Operation, Word
from teamsmith.dsl.syntax.problems import MistakeError


class Selection(NamedTuple):
    amount: Node | None
    included: list[Word]
    excluded: list[Word]


def read_selection(nodes: Sequence[Node], example: str) -> Selection:
    """Whatever follows `except` is excluded, commas or not."""
    waiting, amount = list(nodes), None
    if waiting and isinstance(first := waiting[0], Operation) and first.operator.text == "of":
        amount, waiting[0] = first.operands
    included: list[Word] = []
    excluded: list[Word] = []
    names = included

    def add(node: Node) -> None:
        nonlocal names
        if isinstance(node, Operation) and node.operator.text == "except":
            add(node.operands[0])
            names = excluded
            add(node.operands[1])
        elif isinstance(node, Word):
            names.append(node)
        else:
            raise MistakeError(node.span, "only names can stand here", f"Write it like this: {example}")

    for node in waiting:
        add(node)
    return Selection(amount, included, excluded)
