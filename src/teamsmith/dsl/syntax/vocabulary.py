"""The words of the language: its statements, as the grammar has them, and the properties of their blocks."""

from teamsmith.dsl.syntax.nodes import Statement, Word
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.grammar import Form, forms_in, words_of
from teamsmith.model.criteria import Criteria, Ownership
from teamsmith.model.mission import SETTLED_TYPES
from teamsmith.model.properties import Property, Slot, slots
from teamsmith.model.scenario import Clock, Scenario
from teamsmith.model.world import BuildingOptions, Plots, Rows
from teamsmith.support.errors import closest, suggest

FORMS = forms_in("File")
EFFECTS = forms_in("Effect")
EXAMPLES = {keyword: form.example for keyword, form in (FORMS | EFFECTS).items()}
CONTENTS = {"file": tuple(forms_in("File", only_directly=True))}
CONTENTS |= {keyword: form.holds for keyword, form in FORMS.items() if keyword not in ("choose", "option", "type")}
SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!="} | {word: each for each in FORMS for word in FORMS[each].spellings}
CLAUSES, CONNECTIVES = words_of("ClauseWord"), (*words_of("Connective"), "not")
RESERVED = (*CONNECTIVES, "true", "false", "at", "from", "in")
MARKS = ("optional", "default")
# By the keyword of their block. Each is a field of a model type, and a goal's are its action's `Options`.
_DATA = Slot(Property("Files or folders that your Python reads, so that edits outdate runs", form="text"), False, None)
PROPERTIES = {"mission": slots(Clock) | slots(Scenario) | slots(Criteria) | slots(Ownership) | {"data": _DATA}}
PROPERTIES |= {keyword: slots(holder) for keyword, holder in (SETTLED_TYPES | {"region": Plots, "rows": Rows}).items()}
PROPERTIES["map"] = {"height": PROPERTIES["wall"]["height"]}
PROPERTIES["building"] = slots(BuildingOptions)
PROPERTIES["world"] = {"origin": Slot(Property("Where (0, 0) m is, as latlon(...)", "m", form="point"), False, None)}
AREAS, LISTS = ("region", "obstacle", "keep_out"), ("sites", "objects")  # all can be read `from` a file
_FEATURE = Slot(Property("Names or patterns of what is read from a GeoJSON or KML file", form="text"), False, None)
PROPERTIES |= {keyword: PROPERTIES.get(keyword, {}) | {"feature": _FEATURE} for keyword in (*AREAS, *LISTS)}

LINES = ("wall", "lane", "door", "lift")
FLOWS = ("wind", "current")
PARTS = ("sensor", "actuator", "tank", "drive", "battery", "power", "radio")
HAVE_SETTINGS = ("algorithm", "onboard", "layout", "goal")  # whose names can be any word
SETTABLE = ("const", "param", "condition")
JUDGEMENTS = ("require", "minimize", "maximize")
# What only the mission itself can hold: none of it can be chosen or left out.
MISSION_WIDE = ("type", *SETTABLE, "constraint", "goal", "fault", "expense", "metric", *JUDGEMENTS)
CRITERIA = ("constraint", *JUDGEMENTS)
_REGION_FORMS = ({"name", "value"}, {"name", "from"}, {"name", "copies", "in"})
_PART_NAMES = {"name": "a name", "value": "a value", "base": "a type", "items": "a block", "copies": "copies"}


def a(noun: str) -> str:
    return f"'{noun}'" if noun.endswith("s") else f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def is_name(text: str) -> bool:
    return text.isidentifier() and text not in RESERVED


def check_form(statement: Statement, context: str) -> None:
    """Refuse a statement that is in the wrong place, or that has too much or too little."""
    kind, allowed = statement.kind, CONTENTS.get(context, ())
    if kind not in FORMS:
        hint = suggest(kind, allowed if closest(kind, allowed) or not closest(kind, FORMS) else FORMS)
        raise MistakeError(statement.keyword.span, f"'{kind}' is not a word of the language", hint)
    if kind not in allowed:
        homes = " or ".join(a(home) for home, contents in CONTENTS.items() if kind in contents and home != "file")
        where = "outside the mission" if context == "file" else f"inside {a(context)}"
        hint = f"It belongs in {homes}." if homes else "It belongs at the top of the file."
        raise MistakeError(statement.keyword.span, f"{a(kind)} cannot stand {where}", hint)
    example, written = f"Write it like this: {EXAMPLES[kind]}", check_parts(statement, FORMS[kind])
    if kind == "algorithm" and "value" not in written and ("by" in written or not statement.statements):
        raise MistakeError(statement.span, "this algorithm needs a value", example)
    if kind in (*AREAS, *LISTS) and "from" not in written:
        for word in (phrase.word for phrase in statement.properties if phrase.word.text == "feature"):
            hint = f'Write it like this: {kind} {statement.label} from "field.geojson" {{ feature "north" }}'
            raise MistakeError(word.span, "a feature is chosen 'from' a file", hint)
    if kind in ("obstacle", "keep_out") and ("value" in written) == ("from" in written):
        raise MistakeError(statement.span, f"this {kind} needs a value, or else 'from' a file", example)
    if kind == "region" and (written - {"items"} not in _REGION_FORMS or {"value", "items"} <= written):
        hint = f"{example}, or for many: region plot[9] in field {{ width 5 m   length 5 m }}"
        raise MistakeError(
            statement.span, "this region needs a value, 'from' a file, or else copies 'in' another", hint
        )
    if kind == "robot" and (("at" in written) == ("in" in written) or _has_copies_at_a_point(statement)):
        if "copies" in written:
            hint = "Write it like this: robot scout[2..8] : Rover in depot"
            raise MistakeError(statement.span, "copies of a robot start 'in' a region, or 'at' a group of sites", hint)
        raise MistakeError(statement.span, "this robot needs 'at' a point, or else 'in' a region", example)
    if (name := statement.name) and not is_name(name.text):
        hint = "A name is letters, digits and _, does not start with a digit, and is not a word such as 'and' or 'not'."
        raise MistakeError(name.span, f"'{name.text}' cannot be a name", hint)


def _has_copies_at_a_point(robot: Statement) -> bool:
    return bool(robot.copies and (clause := robot.clause("at")) and not isinstance(clause.values[0], Word))


def check_parts(statement: Statement, form: Form) -> set[str]:
    """Gives those that it has."""
    kind, example = statement.kind, f"Write it like this: {form.example}"
    written = {part: node.span for part in ("name", "value", "base", "copies") if (node := getattr(statement, part))}
    if statement.body:
        written["items"] = statement.span
    for clause in statement.clauses:
        if clause.word.text in written and not (kind in LINES and clause.word.text == "to"):
            raise MistakeError(clause.word.span, f"'{clause.word.text}' is given twice", example)
        written[clause.word.text] = clause.word.span
    refusal = f"'{kind}' takes no" if kind in EFFECTS else f"{a(kind)} cannot have"
    for part in written:
        if part not in form.parts and part != kind:
            raise MistakeError(written[part], f"{refusal} {_PART_NAMES.get(part, repr(part))}", example)
    for part in form.needs:
        if part not in written:
            raise MistakeError(statement.span, f"this {kind} needs {_PART_NAMES.get(part, repr(part))}", example)
    return set(written)
