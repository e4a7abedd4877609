"""Says in a user's words why the grammar stopped where it did."""

import re

from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.dsl.syntax.vocabulary import EXAMPLES
from teamsmith.model.units import UNITS, unit_meant
from teamsmith.support.errors import closest

_LOOKED_BACK, _LONGEST_HINT = 1000, 200  # characters; a search for what ends a text is quadratic
_DANGLING = re.compile(r"(\.\.|[-+*/^<>=:]|\b(?:at|to|from|in|after|and|or|not|as|import|choose))$")
_LAST_WORD = re.compile(r"\w+$|\S$")
_BEFORE_THE_NEXT = re.compile(r"[0-9)][ \t]*([a-zA-Z]+)\s*\w*$")
_COMMA, _COMMA_AND_WORD = re.compile("[,;]"), re.compile(r",\s*\w*$")
_HINTS = (
    (r",\s*[)}]", "Remove the comma."),
    (r"//|/\*", "A comment starts with #."),
    (r"'", 'Write text in double quotes: "like this".'),
    (r"\[|\]|,\s*-?[0-9]", "Write a point as (1, 2) m, a set of values as {1, 2}, and copies as scout[1..3]."),
    (r"\*", "Write a power as x^2."),
    (r"[$€£]", "Write a cost as a plain number."),
)


def explain(source: Source, scanned: str, offset: int) -> MistakeError:
    before, after = scanned[:offset].rstrip(), scanned[offset:].lstrip()
    offset = len(scanned) - len(after)
    if before.endswith("/") and after.startswith(("/", "*")):
        return explain(source, scanned, len(before) - 1)
    if scanned.lstrip().startswith("<"):
        return MistakeError(Span(source, offset, offset + 1), "this is XML, not a mission")
    token = re.match(r"[\w.]+|\S", after)
    on_new_line = "\n" in scanned[len(before) : offset]
    near = max(0, len(before) - _LOOKED_BACK)
    dangling = _DANGLING.search(before, near)
    if token is None or (dangling and (on_new_line or token[0] == "}")):
        last = _LAST_WORD.search(before, near)
        span = Span(source, *(last.span() if last else (0, 1)))
        return MistakeError(span, f"something is missing after '{span.text}'", _example(scanned, span.start))
    span = Span(source, offset, offset + token.end())
    if before[-1:].isdigit() and re.match(r",[0-9]", after):
        return MistakeError(span, "a comma is not a decimal point here", "Write 1.5, not 1,5.")
    if before.endswith("°") and token[0][0].isdigit():
        return MistakeError(span, "an angle has no minutes or seconds here", "Write decimal degrees, such as -33.452.")
    hint = next((hint for pattern, hint in _HINTS if re.match(pattern, after)), "")
    start = max(near, before.rfind("\n") + 1)
    line = before[start:]
    if not hint and (word := _BEFORE_THE_NEXT.search(line)) and word[1] not in UNITS and (meant := unit_meant(word[1])):
        span = Span(source, start + word.start(1), start + word.end(1))
        return MistakeError(span, f"'{word[1]}' is not a unit", f"Write the unit as '{meant}'.")
    comma = _COMMA.match(scanned, offset) if after[0] in ",;" else _COMMA_AND_WORD.search(before, near)
    if not hint and comma and line.count("(") == line.count(")"):
        return stray_comma(Span(source, comma.start(), comma.start() + 1))
    shown = token[0][:40] if token[0].isprintable() else f"U+{ord(token[0][0]):04X}"
    return MistakeError(span, f"'{shown}' does not belong here", hint or _example(scanned, offset))


def stray_comma(span: Span) -> MistakeError:
    """It shows that line without the commas between its properties."""
    line = span.diagnostic("error", "").source_line.partition("#")[0][:_LONGEST_HINT]
    mended = re.sub(r'("[^"]*"|\([^()]*\))|\s*[,;]\s*', lambda match: match[1] or "   ", line).strip()
    return MistakeError(span, f"'{span.text}' does not belong here", f"Use spaces or new lines instead: {mended}")


def _example(scanned: str, offset: int) -> str:
    line = scanned[scanned.rfind("\n", 0, offset) + 1 : offset + 1]
    words = re.findall(r"\w+", re.split(r"[{}]", line[:-1])[-1] + line[-1:]) or re.findall(r"\w+", line)
    keyword = closest(words[0], EXAMPLES, cutoff=0.75) if words else None
    return f"Write it like this: {EXAMPLES[keyword] if keyword else 'speed 1.5 m/s'}"
