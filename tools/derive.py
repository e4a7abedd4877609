"""Writes the files that follow from the vocabulary and the docstrings. `make generated` runs it."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import reference_pages
from words import NOTICE, OPTIONS, results_of, signature, sort_of, units

from teamsmith.dsl.expressions.operations import FUNCTIONS, OVER_RUNS
from teamsmith.dsl.syntax.vocabulary import CLAUSES, CONNECTIVES, EFFECTS, FORMS, MARKS, PROPERTIES
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.metrics import ROBOT_RESULTS
from teamsmith.model.properties import Slot
from teamsmith.model.units import UNITS

ROOT = Path(__file__).resolve().parent.parent
TEXT_MATE = ROOT / "editors/vscode/syntaxes/mission.tmLanguage.json"
SYMBOLS = sorted(filter(str.isalpha, UNITS), key=lambda symbol: (-len(symbol), symbol))


def choice(words: Iterable[str]) -> str:
    lines = [""]
    for word in sorted(set(words)):
        lines += [""] * (len(lines[-1]) > 100)
        lines[-1] += f" | '{word}'"
    return "    " + "\n   ".join(lines).removeprefix(" | ")


def vocabulary_rules() -> str:
    def listed(properties: Mapping[str, Slot]) -> Iterator[str]:
        for name, slot in properties.items():
            yield f"    {name:18}{f'{sort_of(slot)}; {slot.default_text}':30}  {slot.rule.meaning}"

    lines = ["/*", NOTICE, "", "UNITS, which combine as in m/s, m^2 or /h"]
    lines += [f"    {name:18}{' '.join(symbols)}" for name, symbols in units()]
    lines += [
        "",
        "FUNCTIONS",
        textwrap.indent(textwrap.fill(" ".join(FUNCTIONS), 110), "    "),
        f"    Over a design's runs: mean min max {' '.join(OVER_RUNS)}",
    ]
    lines += ["    Shapes: rectangle(corner, corner)  circle(centre, radius)  polygon(corner, corner, corner, ...)"]
    lines += ["    A point on Earth: latlon(latitude, longitude)"]
    lines += ["    if(test, then, otherwise)  normal(mean, deviation)  uniform(low, high)  percentile(value, 95 %)"]
    lines += ["", "RESULTS OF A ROBOT, as in ada.energy or sum(team.distance)", f"    {' '.join(ROBOT_RESULTS)}"]
    lines += ["", "PROPERTIES, by block, with their units and defaults. Any unit of the same kind will do."]
    for keyword, properties in PROPERTIES.items():
        lines += ["", keyword, *listed(properties)] if properties else []
    lines += ["", "ACTIONS of goals, with their options. Each has the results met, and time from the mission's start."]
    for name, action in ACTIONS.items():
        lines += ["", f"{signature(name)}: {action.__doc__}", *listed(OPTIONS[name])]
        lines += [f"    Results: {' '.join(results_of(name))}"]
    every = [each for holder in (*PROPERTIES.values(), *OPTIONS.values()) for each in holder.items()]
    flags = {name for name, slot in every if slot.rule.form == "flag"}
    rules = {
        "UnitSymbol": f"    /{'|'.join(SYMBOLS)}/",
        "Flag": choice(flags),
        "VariableFlag": choice(flags & PROPERTIES["variable"].keys()),
        "PropertyName": choice({name for name, _ in every} - flags),
    }
    return "\n".join([*map(str.rstrip, lines), "*/", *(f"\n{name}:\n{rule};" for name, rule in rules.items()), ""])


def text_mate() -> str:
    """Only its lists of words are derived."""
    grammar = json.loads(TEXT_MATE.read_text(encoding="utf-8"))
    for rule, words in {
        "statement": [word for keyword, form in FORMS.items() for word in (keyword, *form.spellings)],
        "effect": EFFECTS,
        "clause": [*CLAUSES, *MARKS, "any"],
        "connective": CONNECTIVES,
        "function": [*ACTIONS, *FUNCTIONS, *OVER_RUNS, "around", "cluster"],
        "unit": SYMBOLS,
    }.items():
        entry = grammar["repository"][rule]
        entry["match"] = re.sub(r"\w+(?:\|\w+)+", "|".join(sorted(set(words))), entry["match"], count=1)
    return json.dumps(grammar, indent=2, ensure_ascii=False) + "\n"


DERIVED = {
    ROOT / "src/teamsmith/grammar/vocabulary.tx": vocabulary_rules,
    ROOT / "docs/reference/vocabulary.md": reference_pages.vocabulary,
    ROOT / "docs/reference/commands.md": reference_pages.commands,
    ROOT / "docs/reference/stock.md": reference_pages.stock,
    TEXT_MATE: text_mate,
}

if __name__ == "__main__":
    for path, derive in DERIVED.items():
        path.write_text(derive(), encoding="utf-8")
