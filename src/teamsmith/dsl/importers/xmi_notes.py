"""Collects what an import leaves out or assumes, with repeats merged."""

from collections import defaultdict

from teamsmith.dsl.importers.naming import Names
from teamsmith.dsl.importers.xmi_document import Node, shown
from teamsmith.support.errors import Diagnostic, listed

_LONGEST_NAME = 60


class Notes:
    def __init__(self) -> None:
        self._omitted: dict[str, list[Node]] = defaultdict(list)
        self._assumed: dict[str, list[Node]] = defaultdict(list)
        self.renames: dict[str, str] = {}

    def omit(self, node: Node, message: str) -> None:
        self._omitted[message].append(node)

    def drop(self, node: Node, message: str) -> None:
        """The whole element is left out, so its insides need no notes of their own."""
        self.omit(node, message)
        node.settle()

    def assume(self, node: Node, message: str) -> None:
        self._assumed[message].append(node)

    def name(self, names: Names, node: Node, attribute: str, fallback: str, *, wanted: str = "") -> str:
        """A fresh name for the element. The fallback is for one that has none."""
        foreign = node.text(attribute)
        name = names.fresh((wanted or foreign.strip() or fallback)[:_LONGEST_NAME])
        if foreign and name != foreign:
            key = shown(foreign)
            if (name.startswith(foreign) and name[-1].isdigit()) or self.renames.get(key, name) != name:
                key += f" (line {node.span.source.line_of(node.span.start)})"  # another has the same name
            self.renames[key] = name
        return name

    def omit_unread(self, node: Node) -> None:
        holder = shown(node.kind or f"<{node.feature}>")
        for attribute in (name for name in node.attributes if name not in node.read):
            self.omit(node, f"the attribute {shown(attribute)} of {holder} is left out")
        if "".join(node.content).strip():
            self.omit(node, f"text inside {holder} is left out")
        for element in node.elements:
            if element.used:
                self.omit_unread(element)
            else:
                self.omit(element, f"the element <{shown(element.feature)}> of {holder} is left out")

    @property
    def omissions(self) -> list[Diagnostic]:
        return [_merged(message, nodes) for message, nodes in self._omitted.items()]

    @property
    def assumptions(self) -> list[Diagnostic]:
        return [_merged(message, nodes) for message, nodes in self._assumed.items()]


def _merged(message: str, nodes: list[Node]) -> Diagnostic:
    nodes = sorted(set(nodes), key=lambda node: node.span.start)
    titles = list(dict.fromkeys(filter(None, (node.title for node in nodes))))
    times = f"{len(nodes)} times" if len(nodes) > max(1, len(titles)) else ""
    details = ": ".join(filter(None, (times, listed(titles, most=4))))
    return nodes[0].span.diagnostic("warning", f"{message} ({details})" if details else message)
