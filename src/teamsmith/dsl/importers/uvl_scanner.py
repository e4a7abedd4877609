"""Prepares UVL for its parser without moving any character.

The library's lexer takes all between the first /* and the last */ as one comment, and puts a line whose indentation
matches no level under some other feature. Both would change the model in silence.
"""

import re

from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span

CUT_SHORT = "Check whether the file was cut short."

# A ' straight after a word is part of that name.
_TOKEN = re.compile(
    r"""(?P<text>"[^"\n]*"|(?<![\w'])'[^'\n]*')|(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<unclosed>/\*|")"""
    r"|(?P<opening>[(\[{])|(?P<closing>[)\]}])|(?P<space>[^\S \t\n]|[\u200b\ufeff])|(?P<newline>\n)",
    re.DOTALL,
)


def scan(source: Source) -> str:
    """The text with comments blanked out, and with no line break inside brackets."""
    open_at: list[int] = []

    def replace(match: re.Match[str]) -> str:
        if match.lastgroup == "unclosed":
            raise _unclosed(Span(source, *match.span()))
        if match.lastgroup == "opening":
            open_at.append(match.start())
        elif match.lastgroup == "closing" and open_at:
            open_at.pop()
        elif match.lastgroup == "comment":
            return "\0" * len(match[0])
        elif match.lastgroup == "space" or (match.lastgroup == "newline" and open_at):
            return " "
        return match[0]

    marked = _TOKEN.sub(replace, source.text)
    if open_at:
        raise _unclosed(Span(source, open_at[-1], open_at[-1] + 1))
    # A comment that leads a line becomes empty lines, so that it does not count as indentation.
    scanned = re.sub(r"(?m)^([ \t]*)\0[\0 \t]*", lambda m: "\n" * (len(m[0]) - len(m[1])) + m[1], marked)
    scanned = scanned.replace("\0", " ")
    _check_indentation(source, scanned)
    return scanned


def _unclosed(span: Span) -> MistakeError:
    return MistakeError(span, f"this {span.text} is never closed", CUT_SHORT)


def _check_indentation(source: Source, scanned: str) -> None:
    lines = list(re.finditer(r"(?m)^([ \t]*)\S+", scanned))
    levels = [lines[0][1] if lines else ""]
    for line in lines:
        indent = line[1]
        if indent in levels:
            del levels[levels.index(indent) + 1 :]
        elif indent.startswith(levels[-1]):
            levels.append(indent)
        else:
            span = Span(source, line.end(1), line.end())
            hint = "Line it up with its siblings, and use either tabs or spaces."
            raise MistakeError(span, "this line's indentation matches no level above it", hint)
