"""The VS Code extension keeps in step with the language."""

import json
import re

import pytest
from support import ROOT

from teamsmith.dsl.checks.faults import EFFECTS, TIMING
from teamsmith.dsl.editor.outline import CLAUSES, CONNECTIVES, MARKS
from teamsmith.dsl.expressions.operations import FUNCTIONS
from teamsmith.dsl.syntax.parser import SPELLINGS
from teamsmith.dsl.syntax.vocabulary import FORMS
from teamsmith.goals.actions import ACTIONS
from teamsmith.model.units import UNITS

FOLDER = ROOT / "editors/vscode"
MANIFEST = json.loads((FOLDER / "package.json").read_text(encoding="utf-8"))
GRAMMAR = json.loads((FOLDER / MANIFEST["contributes"]["grammars"][0]["path"]).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("statement", {*FORMS, *filter(str.isalpha, SPELLINGS)}),
        ("effect", set(EFFECTS)),
        ("clause", {*CLAUSES, *MARKS, *TIMING, "any"}),
        ("connective", CONNECTIVES),
        ("function", {*ACTIONS, *FUNCTIONS, "around", "cluster", "overall", "percentile", "probability", "worst"}),
        ("unit", set(filter(str.isalpha, UNITS))),
    ],
)
def test_the_grammar_has_the_words_of_the_language(rule, words):
    (listed,) = re.findall(r"\((?:\?:)?(\w+(?:\|\w+)+)\)", GRAMMAR["repository"][rule]["match"])
    assert set(listed.split("|")) == words
    assert {"include": f"#{rule}"} in GRAMMAR["patterns"]


@pytest.mark.parametrize("unit", [*UNITS, "m/s^2", "J/m/kg"])
def test_a_unit_is_matched_whole(unit):
    assert re.search(GRAMMAR["repository"]["unit"]["match"], f"x 5 {unit}   y")[1] == unit


def test_the_manifest_names_what_is_there():
    (language,), (grammar,) = MANIFEST["contributes"]["languages"], MANIFEST["contributes"]["grammars"]
    assert (grammar["language"], grammar["scopeName"]) == (language["id"], GRAMMAR["scopeName"])
    assert json.loads((FOLDER / language["configuration"]).read_text())["comments"] == {"lineComment": "#"}
    assert (FOLDER / MANIFEST["main"]).is_file()
