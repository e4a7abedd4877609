"""Reads XMI into elements that remember what was read from them, so that the rest can be listed."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from xml.parsers import expat

from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span

_DEEPEST = 60
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_ATTRIBUTE = re.compile(r"""\s+([^\s=<>]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_STEP = re.compile(r"@(\w+)(?:\.([0-9]{1,9}))?")
_CUT_SHORT = {
    expat.errors.codes[error] for error in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}


def shown(text: str) -> str:
    """Foreign text as it can stand in a message."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text)
    return plain if len(plain) <= 60 else f"{plain[:60]}..."


@dataclass(eq=False)
class Node:
    """An element. XMI leaves defaults out, so what is missing reads as 0, false or empty."""

    feature: str
    span: Span
    parent: "Node | None"
    kind: str = ""  # its class, where the file says it
    id: str = ""
    namespace: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    content: list[str] = field(default_factory=list)
    elements: list["Node"] = field(default_factory=list)
    by_feature: dict[str, list["Node"]] = field(default_factory=lambda: defaultdict(list))
    links: dict[str, list["Node"]] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)
    used: bool = False

    @property
    def title(self) -> str:
        """What a message calls it."""
        name = next(filter(None, map(self.attributes.get, ("name", "varName", "className", "label"))), "")
        if name or self.parent is None or self.parent.parent is None:
            return shown(name)
        return self.parent.title

    def family(self) -> Iterator["Node"]:
        yield self
        for element in self.elements:
            yield from element.family()

    def settle(self) -> None:
        """All of it is accounted for."""
        for node in self.family():
            node.used = True
            node.read.update(node.attributes)
            node.content = []

    def span_of(self, attribute: str) -> Span:
        position = self.span.end
        while match := _ATTRIBUTE.match(self.span.source.text, position):
            if match[1] == attribute:
                return Span(self.span.source, match.start(1), match.end())
            position = match.end()
        return self.span

    def text(self, attribute: str) -> str:
        self.read.add(attribute)
        return self.attributes.get(attribute, "")

    def number(self, attribute: str) -> float:
        text = self.text(attribute).strip() or "0"
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            message = f"{attribute} must be a number, but is '{shown(text)}'"
            raise MistakeError(self.span_of(attribute), message, "Write it like this: 1200.5")
        return float(text)

    def whole(self, attribute: str) -> int:
        if not (value := self.number(attribute)).is_integer():
            raise MistakeError(self.span_of(attribute), f"{attribute} must be a whole number, but is {value}")
        return int(value)

    def flag(self, attribute: str) -> bool:
        text = self.text(attribute).strip()
        if text.lower() not in ("", "true", "false", "1", "0"):
            raise MistakeError(self.span_of(attribute), f"{attribute} must be true or false, but is '{shown(text)}'")
        return text.lower() in ("true", "1")

    def children(self, feature: str) -> list["Node"]:
        found = self.by_feature.get(feature, [])
        for node in found:
            node.used = True
        return found

    def child(self, feature: str) -> "Node | None":
        """Only the first counts as read."""
        for node in self.by_feature.get(feature, ()):
            node.used = True
            return node
        return None

    def texts(self, feature: str) -> list[str]:
        found = []
        for node in self.children(feature):
            found.append("".join(node.content).strip())
            node.content = []
        return found

    def targets(self, attribute: str, *features: str) -> list["Node"]:
        """What a reference points to, which must be elements with one of these tags."""
        self.read.add(attribute)
        found = self.links.get(attribute, [])
        for node in (node for node in found if node.feature not in features):
            place = node.span.place_seen_from(self.span)
            message = f"{attribute} must refer to <{features[0]}>, but refers to the <{node.feature}> on {place}"
            raise MistakeError(self.span_of(attribute), message)
        return found


def parse_xmi(source: Source) -> Node:
    """The root element. Without a DOCTYPE there are no entities to expand and no other files to fetch."""
    text = source.text.lstrip()
    starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=len(source.text) - len(text)))
    parser = expat.ParserCreate("utf-8")  # the text is decoded already, whatever it declares
    document = Node("", Span(source, 0, 1), None)
    stack = [document]

    def here(length: int = 1) -> Span:
        start = min(starts[parser.CurrentLineNumber - 1] + parser.CurrentColumnNumber, len(source.text))
        return Span(source, start, start + length)

    def open_element(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > _DEEPEST:
            raise MistakeError(here(), f"elements are nested more than {_DEEPEST} deep")
        node = _node(tag, attributes, here(len(tag) + 1), stack[-1] if len(stack) > 1 else None)
        stack[-1].elements.append(node)
        stack[-1].by_feature[node.feature].append(node)
        stack.append(node)

    def refuse_doctype(*_: object) -> None:
        start = max(0, source.text.rfind("<!DOCTYPE", 0, here().end))
        message = "this file has a DOCTYPE, which is refused because XML entities are never expanded"
        raise MistakeError(Span(source, start, start + 9), message, "ATLAS writes none. Remove it.")

    parser.StartElementHandler = open_element
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda data: stack[-1].content.append(data)
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        if error.code in _CUT_SHORT:
            inside = f", inside <{shown(stack[-1].feature)}>" if len(stack) > 1 else ""
            raise MistakeError(here(), f"this file is cut short{inside}", "Copy or save it again.") from None
        raise MistakeError(here(), f"this is not well-formed XML: {expat.ErrorString(error.code)}") from None
    return document.elements[0]


def _node(tag: str, attributes: Mapping[str, str], span: Span, parent: Node | None) -> Node:
    prefix, _, feature = tag.rpartition(":")
    node = Node(feature, span, parent, namespace=attributes.get(f"xmlns:{prefix}".rstrip(":"), ""))
    for name, value in attributes.items():
        prefix, _, local = name.rpartition(":")
        if "xmlns" in (prefix, name) or (prefix and local in ("version", "schemaLocation")):
            continue
        if prefix and local == "id":
            node.id = value.strip()
        elif prefix and local == "type":
            node.kind = shown(value.strip().rpartition(":")[2])
        else:
            node.attributes[name] = value
    return node


def link(root: Node, references: Sequence[str]) -> None:
    """Resolves all the attributes with those names, so that damage shows even where nothing is imported."""
    by_id: dict[str, list[Node]] = defaultdict(list)
    for node in root.family():
        by_id[node.id].append(node)
    for node in root.family():
        if "href" in node.attributes:
            message = f"this links to '{shown(node.attributes['href'])}', but other files are not read"
            raise MistakeError(node.span_of("href"), message, "Move what it links to into this file.")
        for attribute in (name for name in references if name in node.attributes):
            found = []
            for word in node.attributes[attribute].split():
                name = word.removeprefix("#")
                fitting = _at_path(root, name) if name.startswith("/") else by_id.get(name or word, [])
                if len(fitting) != 1:
                    cause = f"is the id of {len(fitting)} elements" if fitting else "is not in this file"
                    message = f"{attribute} refers to '{shown(word)}', which {cause}"
                    hint = "Give each its own id." if fitting else "Restore it, or remove the dangling reference."
                    raise MistakeError(node.span_of(attribute), message, hint)
                found += fitting
            node.links[attribute] = list(dict.fromkeys(found))


def _at_path(root: Node, path: str) -> list[Node]:
    """`//@robots.0/@subcomponents.1`"""
    _, first, *steps = path.split("/")
    found = [root] if first in ("", "0") else []
    for step in steps:
        if not found or not (match := _STEP.fullmatch(step)):
            return []
        index = int(match[2] or 0)
        found = found[0].by_feature.get(match[1], [])[index : index + 1]
    return found
