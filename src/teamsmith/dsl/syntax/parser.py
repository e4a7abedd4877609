"""Parses text by the grammar, and turns what its rules have matched into statements."""

from functools import cache

from teamsmith.dsl.syntax.errors import explain
from teamsmith.dsl.syntax.formulas import FormulaReader
from teamsmith.dsl.syntax.nodes import Node, Phrase, Statement, Word
from teamsmith.dsl.syntax.scanner import count_tokens, scan
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.dsl.syntax.vocabulary import CLAUSES, FORMS, HAVE_SETTINGS, SPELLINGS
from teamsmith.grammar import rule
from teamsmith.model import limits
from teamsmith.support.garbage import no_collection
from teamsmith.support.peg import Found, NoMatchError, Parser

Item = Statement | Phrase


@cache
def _parser() -> Parser:
    return Parser(rule("File"), remembered="items")


@no_collection()
def parse(source: Source) -> Statement:
    """The whole file, as a statement of the kind `file`."""
    if len(source.text) > limits.TOKENS:
        count_tokens(source)
    scanned, file = scan(source), Statement(Word(Span(source, 0, 1), "file"))
    try:
        parts = _parser().parse(scanned)
    except NoMatchError as error:
        raise explain(source, scanned, error.args[0]) from None
    return _Reader(source, scanned).fill(file, parts)


class _Reader(FormulaReader):
    def fill(self, statement: Statement, parts: list[Found]) -> Statement:
        """A word of the grammar opens a clause, and what has no place of its own is a value of the last clause."""
        body, clauses = list(statement.body), list[tuple[Word, list[Node]]]()
        for part in (one for each in parts for one in ((each[4] or ()) if each[0] == "clauses" else (each,))):
            attribute, _, start, end, inner = part
            if attribute in ("", "word"):
                if attribute or (self.text[start:end] in CLAUSES and statement.kind not in ("choose", "fault")):
                    clauses.append((self.word(part), []))
            elif attribute == "items":
                self._add(body, part, statement.kind)
            elif attribute in ("name", "mark", "base", "copies", "value"):
                node = self.formula(part) if inner else self.word(part)
                if getattr(statement, attribute) or (attribute == "base" and not isinstance(node, Word)):
                    raise explain(self.source, self.text, start)
                setattr(statement, attribute, node)
            else:
                clauses = clauses or [(statement.keyword, [])]  # an effect's subjects
                clauses[-1][1].append(self.formula(part) if inner else self.word(part))
        statement.body = tuple(body)
        statement.clauses += tuple(Phrase(word, tuple(values)) for word, values in clauses)
        return statement

    def _add(self, body: list[Item], found: Found, context: str) -> None:
        rule, parts = found[1], found[4] or []
        if rule == "InvalidRest":
            self._add_rest(body, parts)
        elif rule == "InvalidStatement":
            body.append(Phrase(self.word(parts[0]), tuple(map(self.word, parts[1:-1]))))
            self._add_rest(body, parts[-1][4] or [])
        elif rule in ("Setting", "Switch", "VariableSwitch"):
            phrase = Phrase(self.word(parts[0]), tuple(map(self.formula, parts[1:])))
            is_misplaced = phrase.word.text in FORMS and context not in HAVE_SETTINGS
            body.append((is_misplaced and _as_statement(phrase)) or phrase)
        elif parts[0][0] == "mark":
            self._add(marked := list[Item](), parts[1], context)
            statement = marked[0] if isinstance(marked[0], Statement) else _as_statement(marked[0])
            if not statement or statement.mark:
                raise explain(self.source, self.text, parts[1][2])
            body += [self.fill(statement, parts[:1]), *marked[1:]]
        else:
            body.append(self._statement(self.word(parts[0]), parts[1:], is_place=rule == "Place"))

    def _statement(self, word: Word, parts: list[Found], *, is_place: bool) -> Statement:
        if is_place and word.text != "robot":
            return self.fill(Statement(Word(word.span, "site"), word, implicit=True), parts)
        return self.fill(Statement(Word(word.span, SPELLINGS.get(word.text, word.text))), parts)

    def _add_rest(self, body: list[Item], parts: list[Found]) -> None:
        """What is left over goes with the item before it, so that the checker can say what is wrong with that."""
        last, (_, _, start, end, clause) = body[-1] if body else None, parts[0]
        opening = self.word(clause[0]).text if clause else self.text[start:end]
        if isinstance(last, Phrase):
            if not last.values and opening in ("=", ":") and len(parts) == 2:
                last.separator, last.values = self.word(parts[0]), (self.formula(parts[1]),)
                return
            if not last.values and opening == "at":
                last = self._statement(last.word, [], is_place=True)
            else:
                is_heading = not clause or opening in ("at", "in") or last.word.text in FORMS
                last = _as_statement(last) if is_heading else None
        if not last:
            raise explain(self.source, self.text, start)
        body[-1] = self.fill(last, parts)


def _as_statement(phrase: Phrase) -> Statement | None:
    """`robot ada` reads as a property when it is in the wrong place, or when the rest of it is wrong."""
    keyword = Word(phrase.word.span, SPELLINGS.get(phrase.word.text, phrase.word.text))
    name, *others = phrase.values or [None]
    return None if others or phrase.separator or not isinstance(name, Word | None) else Statement(keyword, name)
