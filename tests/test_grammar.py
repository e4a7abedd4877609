"""The grammar as textX itself reads it, and the files that derive from the vocabulary."""

import random
import re
from contextlib import suppress

import pytest
from derive import DERIVED
from support import ROOT
from textx import TextXSyntaxError, metamodel_from_file

from teamsmith import grammar
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.scanner import scan
from teamsmith.dsl.syntax.source import Source
from teamsmith.dsl.syntax.vocabulary import EFFECTS, FORMS
from teamsmith.support.peg import NoMatchError, Parser

FILES = [*ROOT.glob("missions/*/*.mission"), *ROOT.glob("examples/*/*.mission"), *ROOT.glob("tests/**/*.mission")]
EVERYTHING = (ROOT / "tests/everything.mission").read_text(encoding="utf-8")
OURS = Parser(grammar.rule("File"), remembered="items")


@pytest.fixture(scope="module")
def textx():
    """The rules that it finds in a text, or None if it refuses that."""
    metamodel = metamodel_from_file(grammar.FOLDER / "mission.tx", autokwd=True)

    def read(text):
        with suppress(TextXSyntaxError):
            return sorted(its_rules(metamodel.model_from_str(text)))

    return read


def our_rules(parts):
    """The rules that have made objects, each with where it starts."""
    return [each for _, rule, start, _, inner in parts if inner for each in ((start, rule), *our_rules(inner))]


def its_rules(node):
    children = [getattr(node, name) for name in type(node)._tx_attrs]
    children = [each for child in children for each in (child if isinstance(child, list) else [child])]
    objects = (child for child in children if hasattr(child, "_tx_position"))
    return [each for child in objects for each in ((child._tx_position, type(child).__name__), *its_rules(child))]


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_textx_reads_a_model_as_we_do_and_with_no_slip(path, textx):
    text = path.read_text(encoding="utf-8")
    ours = our_rules(OURS.parse(scan(Source("m", text))))
    assert sorted(ours) == textx(text)
    assert not [rule for _, rule in ours if rule.startswith("Invalid")]


@pytest.mark.slow
def test_textx_reads_broken_lines_as_we_do(textx):
    rng, lines, outcomes = random.Random(0), EVERYTHING.splitlines()[4:], []
    words = re.findall(r'"[^"]*"|[\w.]+|[^\s(){}]', EVERYTHING)
    for _ in range(300):
        parts = re.findall(r'"[^"]*"|[\w.]+|\s+|.', rng.choice(lines))
        if parts:
            parts[rng.randrange(len(parts))] = rng.choice(("", rng.choice(words), f" {rng.choice(words)} "))
        try:
            text = scan(Source("m", f"mission m {{ option o {{ {''.join(parts)}\n}} {''.join(parts)}\n}}"))
            ours = sorted(our_rules(OURS.parse(text)))
        except MistakeError:
            continue
        except NoMatchError:
            assert textx(text) is None, text
            outcomes.append("refused")
        else:
            assert ours == textx(text), text
            outcomes.append("read")
    assert min(outcomes.count("read"), outcomes.count("refused")) > 20


def test_the_grammar_has_few_lookaheads():
    text = "".join(path.read_text(encoding="utf-8") for path in grammar.FOLDER.glob("*.tx"))
    rules = re.sub(r"(?ms)^/\*.*?\*/|^//.*?$|'[^'\n]*'", "", text)
    assert 0 < len(re.findall(r"\(\?<?[=!]|\s[!&]", rules)) <= 8


def test_each_statement_is_explained_and_its_example_is_one():
    for keyword, form in (FORMS | EFFECTS).items():
        example = form.example.replace("...", "")
        text = f"fault f {{ {example} }}" if keyword in EFFECTS else example
        assert form.meaning.endswith(".") and OURS.parse(f"mission m {{ {text} }}"), keyword


def test_what_derives_from_the_vocabulary_is_current():
    for path, derive in DERIVED.items():
        assert path.read_text(encoding="utf-8") == derive(), "run `make generated`"
