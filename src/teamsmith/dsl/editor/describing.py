"""What the word under the pointer means, in Markdown."""

import inspect
from decimal import Decimal

from teamsmith.dsl.editor.outline import Entry, Token
from teamsmith.dsl.editor.project import Project
from teamsmith.dsl.syntax.vocabulary import EFFECTS, FORMS
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.monitor import FLAG
from teamsmith.model.properties import Slot
from teamsmith.model.units import UnknownUnitError, describe, parse_unit, si_symbol
from teamsmith.stock import STOCK, settings_of


def describe_token(project: Project, token: Token, offset: int) -> str:
    """Empty if there is nothing to say."""
    entry = token.entry
    if token.role in ("number", "unit"):
        return _quantity(project.outline.tokens, token)
    if token.role == "text" and (code := token.text.strip('"')) in STOCK:
        settings = ", ".join(f"`{name}`" for name in settings_of(code)) or "none"
        return f"**{code}**: {inspect.getdoc(STOCK[code])}\n\nSettings: {settings}."
    if token.role == "property":
        slot = project.properties(token.block).get(token.text)
        return f"**{token.text}**: {slot.rule.meaning}\n\n{describe_slot(slot)}" if slot else ""
    if token.role == "keyword" and entry:
        form = (FORMS | EFFECTS)[entry.kind]
        return f"{form.meaning}\n\n{_code(form.example)}"
    if token.role != "value" and token.role != "base":
        return ""
    if entry and entry.kind == "goal" and token.text == entry.value and token.text in ACTIONS:
        options = ", ".join(f"`{name}`" for name in project.properties(entry)) or "none"
        results = ", ".join(f"`{name}`" for name in project.results(entry.label))
        return f"**{token.text}**: {ACTIONS[token.text].__doc__}\n\nOptions: {options}. Results: {results}."
    owner, _, field = token.text.partition(".")
    if offset > token.start + len(owner) and (unit := project.results(owner).get(field)) is not None:
        sort = "true or false" if unit == FLAG else describe(parse_unit(unit).dimension)
        return f"**{field}**: a result of `{owner}`, {sort}"
    declared = project.declaration(token, offset)
    return _code(_first_line(declared)) if declared else ""


def describe_slot(slot: Slot) -> str:
    rule, facts = slot.rule, []
    if rule.unit:
        facts.append(f"Unit: {rule.unit}, or another of that kind{', or as charge' if rule.energy else ''}.")
    if rule.choices:
        facts.append(f"One of: {', '.join(rule.choices)}.")
    if rule.noisy:
        facts.append("May be random.")
    return " ".join([*facts, "Required." if slot.required else f"Default: {slot.default_text}."])


def _quantity(tokens: list[Token], token: Token) -> str:
    index = next(index for index, each in enumerate(tokens) if each is token) + (token.role == "number")
    if index >= len(tokens) or tokens[index].role != "unit":
        return ""
    number, symbol = tokens[index - 1], tokens[index].text
    digits = number.text if number.role == "number" else "1"
    if index > 2 and (sign := tokens[index - 2]).text == "-" and sign.end == number.start:
        digits = f"-{digits}"
    try:
        unit = parse_unit(symbol)
        value = float(Decimal(digits) * unit.factor)
    except (UnknownUnitError, ArithmeticError):
        return ""
    return f"{digits} {symbol} = {f'{value:,.10g} {si_symbol(unit.dimension)}'.strip()} ({describe(unit.dimension)})"


def _first_line(entry: Entry) -> str:
    return entry.source.text[entry.start :].partition("\n")[0].rstrip(" {")


def _code(text: str) -> str:
    return f"```mission\n{text}\n```"
