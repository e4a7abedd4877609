"""Writes the files that follow from the language's vocabulary. `make generated` runs it."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path

from teamsmith.dsl.expressions.operations import FUNCTIONS, OVER_RUNS, RANDOM, SIGNATURES
from teamsmith.dsl.syntax.vocabulary import CLAUSES, CONNECTIVES, CONTENTS, EFFECTS, FORMS, MARKS, PROPERTIES
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.metrics import ROBOT_RESULTS
from teamsmith.goals.monitor import COMMON_RESULTS
from teamsmith.model.expressions import AGGREGATES
from teamsmith.model.properties import Slot, slots
from teamsmith.model.units import UNITS, describe

ROOT = Path(__file__).resolve().parent.parent
TEXT_MATE = ROOT / "editors/vscode/syntaxes/mission.tmLanguage.json"
NOTICE = "Derived from the model's types by `make generated`. Edit those, and not this file."
OPTIONS = {name: slots(action.Options) for name, action in ACTIONS.items()}
SYMBOLS = sorted(filter(str.isalpha, UNITS), key=lambda symbol: (-len(symbol), symbol))


def sort_of(slot: Slot) -> str:
    rule = slot.rule
    plain = {"flag": "flag", "text": "text", "names": "names", "whole": "whole number"}.get(rule.form, "number")
    return " or ".join(rule.choices) or (rule.unit.replace("rad", "deg") or plain) + ", may be random" * rule.noisy


def units() -> Iterator[tuple[str, list[str]]]:
    for dimension, symbols in groupby(UNITS, lambda symbol: UNITS[symbol].dimension):
        yield describe(dimension).split(" ", 1)[1].replace("plain number", "share"), list(symbols)


def signature(name: str) -> str:
    kind, other = ACTIONS[name].target_kind, "region" if ACTIONS[name].region == "needed" else "robots"
    return f"{name}({f'{kind}s' if kind else other})"


def results_of(name: str) -> list[str]:
    return [each for each in ACTIONS[name].results if not re.match("(first|lowest|highest|mean)_", each)]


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


def reference_page() -> str:
    def table(*rows: Iterable[str]) -> list[str]:
        heading, *others = (f"| {' | '.join(row)} |" for row in rows)
        return [heading, re.sub("[^|]+", "---", heading), *others, ""]

    def code(words: Iterable[str]) -> str:
        return ", ".join(f"`{word}`" for word in words)

    def properties(heading: str, found: Mapping[str, Slot]) -> list[str]:
        rows = [(f"`{name}`", sort_of(slot), slot.default_text, slot.rule.meaning) for name, slot in found.items()]
        return table((heading, "Unit", "Default", "Meaning"), *rows) if rows else []

    lines = [f"<!-- {NOTICE} -->", "# Reference", ""]
    lines += [
        "Every word of [the mission language](language.md). A property takes any unit of the kind that is shown.",
        "",
    ]
    lines += ["## Units", ""]
    lines += table(("Of", "Units"), *((name.capitalize(), code(symbols)) for name, symbols in units()))
    lines += ["## Functions", ""]
    kinds: dict[tuple[str, str], list[str]] = {("Groups or lists", "One value"): list(AGGREGATES)}
    for name, (takes, gives) in SIGNATURES.items():
        result = (
            describe(gives) if isinstance(gives, tuple) else "the same unit" if gives == 1 else "that root of its unit"
        )
        result = "a value drawn at random" if name in RANDOM else result
        kinds.setdefault((describe(takes).capitalize() if takes else "Any unit", result.capitalize()), []).append(name)
    kinds["A latitude and a longitude", "A point"] = ["latlon"]
    lines += table(("Function", "Takes", "Gives"), *((code(names), *kind) for kind, names in kinds.items()))
    lines += ["## Statements", ""]
    for keyword, form in FORMS.items():
        lines += [f"### `{keyword}`", "", form.meaning, "", f"    {form.example}", ""]
        lines += [f"Its block can hold {code(CONTENTS[keyword])}.", ""] if CONTENTS.get(keyword) else []
        lines += properties("Property", PROPERTIES.get(keyword, {}))
    lines += ["## Actions of goals", "", f"Each has the results {code(COMMON_RESULTS)}.", ""]
    for name, action in ACTIONS.items():
        lines += [f"### `{signature(name)}`", "", f"{action.__doc__} Its results are {code(results_of(name))}.", ""]
        lines += properties("Option", OPTIONS[name])
    lines += ["## Effects of faults", ""]
    rows = ((f"`{each.example}`", each.meaning, code(each.parts)) for each in EFFECTS.values())
    return "\n".join([*lines, *table(("Effect", "Does", "Clauses"), *rows)])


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
    ROOT / "docs/reference.md": reference_page,
    TEXT_MATE: text_mate,
}

if __name__ == "__main__":
    for path, derive in DERIVED.items():
        path.write_text(derive(), encoding="utf-8")
