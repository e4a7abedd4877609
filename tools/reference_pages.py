"""The manual's pages on the language's words, the commands and the stock algorithms."""

import inspect
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from typing import Any

import griffe
import typer
from words import NOTICE, OPTIONS, results_of, signature, sort_of, units

from teamsmith.cli import app
from teamsmith.dsl.expressions.operations import RANDOM, SIGNATURES
from teamsmith.dsl.syntax.vocabulary import CONTENTS, EFFECTS, FORMS, PROPERTIES
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.monitor import COMMON_RESULTS
from teamsmith.model.expressions import AGGREGATES
from teamsmith.model.properties import Slot
from teamsmith.model.units import describe
from teamsmith.stock import STOCK, settings_of

ABOUT_COMMANDS = """\
`MODEL` is a `.mission` file, a folder that holds one, or the name of a [bundled mission](missions.md). `STUDY` is a \
file that `explore` has made. Each command prints the help below with `--help`, and `--debug` shows the traceback of \
an error. [JSON output](json.md) describes what `--json` prints. A command that has been silent for 2 s on a \
terminal, or for 15 s elsewhere, says that it is still working.

| Exit code | Meaning |
|---|---|
| 0 | The command is done |
| 1 | It could not finish, a run of `run` or `confirm` failed, or `format --check` would change a file |
| 2 | The input or the usage was wrong, and no study was changed |
| 3 | No design is shown to meet the requirements, or `confirm` refutes the best |
| 130 | It was interrupted, and the finished runs are kept |"""


def page(title: str, *parts: str) -> str:
    return "\n\n".join([f"# {title}", f"<!-- {NOTICE} -->", *filter(None, parts)]) + "\n"


def table(heading: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    top, *others = (f"| {' | '.join(row)} |" for row in (heading, *rows))
    return "\n".join([top, re.sub("[^|]+", "---", top), *others]) if others else ""


def code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def properties(heading: str, found: Mapping[str, Slot]) -> str:
    rows = [(f"`{name}`", sort_of(slot), slot.default_text, slot.rule.meaning) for name, slot in found.items()]
    return table((heading, "Unit", "Default", "Meaning"), rows)


def functions() -> str:
    kinds: dict[tuple[str, str], list[str]] = {("Groups or lists", "One value"): list(AGGREGATES)}
    for name, (takes, gives) in SIGNATURES.items():
        result = (
            describe(gives) if isinstance(gives, tuple) else "the same unit" if gives == 1 else "that root of its unit"
        )
        result = "a value drawn at random" if name in RANDOM else result
        kinds.setdefault((describe(takes).capitalize() if takes else "Any unit", result.capitalize()), []).append(name)
    kinds["A latitude and a longitude", "A point"] = ["latlon"]
    return table(("Function", "Takes", "Gives"), ((code(names), *kind) for kind, names in kinds.items()))


def vocabulary() -> str:
    parts = [
        "This page lists the units, functions, statements and properties of [the mission language](language.md). "
        "A property takes any unit of the kind that is shown.",
        "## Units",
        table(("Quantity", "Units"), ((name.capitalize(), code(symbols)) for name, symbols in units())),
        "## Functions",
        functions(),
        "## Statements",
    ]
    for keyword, form in FORMS.items():
        parts += [f"### `{keyword}`", f"    {form.example}", form.meaning]
        parts += [f"Its block can hold {code(CONTENTS[keyword])}."] if CONTENTS.get(keyword) else []
        parts += [properties("Property", PROPERTIES.get(keyword, {}))]
    parts += ["## Actions of goals", f"Each has the results {code(COMMON_RESULTS)}."]
    for name, action in ACTIONS.items():
        parts += [f"### `{signature(name)}`", f"{action.__doc__} Its results are {code(results_of(name))}."]
        parts += [properties("Option", OPTIONS[name])]
    effects = ((f"`{each.example}`", each.meaning, code(each.parts)) for each in EFFECTS.values())
    parts += ["## Effects of faults", table(("Effect", "What it does", "Clauses"), effects)]
    return page("Every word of the language", *parts)


def option(parameter: Any) -> tuple[str, str]:
    flags = [*parameter.opts, *parameter.secondary_opts] if parameter.param_type_name == "option" else []
    written = f"{', '.join(flags)} {parameter.metavar or ''}".strip().replace("|", " or ")
    meaning = re.sub(r" +\[(default: .*)]$", r" (\1)", parameter.help)
    default = f" (default: {parameter.default})" if type(parameter.default) in (int, str) else ""
    return f"`{written}`", meaning + default + " (required)" * parameter.required


def commands() -> str:
    parts = [ABOUT_COMMANDS]
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        arguments = [each.metavar for each in command.params if each.param_type_name == "argument"]
        shown = (each for each in command.params if not each.hidden and each.metavar not in ("MODEL", "STUDY"))
        parts += [f"## {name}", "    " + " ".join(["teamsmith", name, *arguments]), command.help]
        parts += [table(("Option", "Meaning"), map(option, shown))]
    return page("Commands", *parts)


def stock() -> str:
    package = griffe.load("teamsmith", submodules=True)  # Python itself keeps no docstring of an attribute
    parts = [
        'A model names one of these as in `algorithm tour = "stock:Tour" { reserve 20 % }`. '
        "[Which algorithms can I use without writing Python?](../how-to/stock-algorithms.md) "
        "says what they have in common."
    ]
    for name, kind in STOCK.items():
        sources = [package[f"{each.__module__}.{each.__name__}".partition(".")[2]] for each in kind.__mro__[:-1]]
        annotations = ChainMap(*map(inspect.get_annotations, kind.__mro__))
        rows = []
        for setting in settings_of(name):
            unit = annotations[setting].__metadata__[0]
            default = getattr(kind, setting)
            declared = (source.members[setting] for source in sources if setting in source.members)
            meaning = next(each.docstring.value for each in declared if each.docstring)
            rows.append((f"`{setting}`", "none" if default is None else f"{default:g} {unit}".strip(), meaning))
        parts += [f"## `{name}`", inspect.getdoc(kind) or "", table(("Setting", "Default", "Meaning"), rows)]
    return page("Stock algorithms", *parts)
