"""The language server, through a real client."""

from pathlib import Path

import pytest
from editor_client import Editor, uri_of
from lsprotocol.types import DiagnosticSeverity
from support import ROOT

from teamsmith.dsl.editor.completing import complete
from teamsmith.dsl.editor.describing import describe_token
from teamsmith.dsl.editor.project import Project
from teamsmith.dsl.syntax.parser import parse
from teamsmith.dsl.syntax.source import Source, read_source

MODEL = "m.mission"
HEAD = """import "catalog/turtlebot3.mission"
mission m {
  duration 60 s
  const pace = 1 m/s
  type Eye : sensor { range 2 m }
  type Rover : TurtleBot3 { choose 1 as pack { battery small   { }   battery large { } } }
  world { region yard = circle((0, 0) m, 9 m)   sites rooms { kitchen at (1, 2) m } }
  robot ada : Rover at (0, 0) m
  goal work = visit(rooms)
  """
FILES = [*sorted(ROOT.glob("missions/*/*.mission")), ROOT / "tests/everything.mission"]


@pytest.fixture(scope="module")
def running():
    with Editor() as editor:
        yield editor


@pytest.fixture
def editor(running):
    yield running
    running.close_all()


def place(found):
    return found.range.start.line, found.range.start.character, found.range.end.character


def errors(diagnostics):
    return [each for each in diagnostics if each.severity == DiagnosticSeverity.Error]


@pytest.mark.slow
def test_diagnostics_follow_the_unsaved_text_and_go_on_closing(editor):
    Path(MODEL).write_text(HEAD + "}")
    (found,) = errors(editor.check(MODEL, HEAD + "metric x = wrok.time }"))
    assert place(found) == (9, 13, 17) and "Did you mean 'work'?" in found.message
    (warning,) = editor.check(MODEL, HEAD + 'algorithm a = "gone.py:A" }')
    assert warning.severity == DiagnosticSeverity.Warning and "gone.py" in warning.message
    editor.close(MODEL)
    assert editor.diagnostics(MODEL) == []


@pytest.mark.parametrize(("text", "units"), [("ab", 2), ("\U0001f916\U0001f916", 4), ("e\u0308", 2), ("\x0c\u2028", 2)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_columns_count_utf16_units_as_typed(editor, text, units, line_end):
    line = f'const t = "{text}"   const u = nope }}'
    (found,) = errors(editor.check(MODEL, (HEAD + line).replace("\n", line_end)))
    assert place(found) == (9, 27 + units, 31 + units)
    assert "const pace" in editor.hover(MODEL, HEAD + line.replace("nope", "|pace")).contents.value


def test_a_mistake_in_an_imported_file_shows_on_the_import(editor):
    Path("outer part.mission").write_text('import "inner.mission"')
    Path("inner.mission").write_text("\ntype T { drive { sped 1 m/s } }")
    (found,) = errors(editor.check(MODEL, '#\nimport "outer part.mission"\nmission m { duration 1 s }'))
    assert place(found) == (1, 7, 27) and found.message.startswith("inner.mission:2:18: a drive has no property")
    link = found.related_information[0].location
    assert (link.uri, place(link)) == (uri_of("inner.mission"), (1, 17, 21))
    assert editor.check("inner.mission", "type T { drive { speed 1 m/s } }") == []
    assert errors(editor.diagnostics(MODEL)) == []  # although the fix is not saved


def test_a_file_of_parts_is_checked_with_or_without_an_importer(editor):
    Path("parts.mission").write_text("type T { radius side }")
    assert [place(each) for each in editor.check("parts.mission", "type T { radius side }")] == [(0, 16, 20)]
    Path(MODEL).write_text('import "parts.mission"\nmission m { duration 1 kg   const side = 1 m }')
    assert editor.check("parts.mission", "type T { radius side }") == []


@pytest.mark.slow
def test_bundled_files_are_clean(editor):
    for file in FILES[:-1]:
        assert editor.check(file, file.read_text(encoding="utf-8")) == [], file
        editor.close(file)


def test_a_text_that_was_never_saved(editor):
    assert "'sped'" in errors(editor.check("untitled:Untitled-1", HEAD + "sped 3 }"))[0].message


def test_the_count_is_live(editor):
    editor.type(MODEL, HEAD + "}")
    (lens,) = editor.lenses(MODEL)
    assert (lens.command.title, lens.range.start.line) == ("2 designs", 1)
    editor.type(MODEL, HEAD + "param n in 1..3   param x in 0.0 .. 1.0 }")
    assert editor.lenses(MODEL)[0].command.title == "6 designs, each with any x"
    editor.type(MODEL, HEAD + "param n in }")
    assert editor.lenses(MODEL) == []


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        ("|", "robot goal time_step", "speed wall sensor"),
        ("world { wa|", "wall sites map", "robot goal"),
        ("robot b : |", "Rover TurtleBot3", "Eye ada"),
        ("robot |", "", "Rover robot"),
        ("robot b : Rover |", "at in facing", "after goal"),
        ("robot b : Rover in |", "yard", "ada"),
        ("robot b : Rover at (1, 2) |", "m km", "s"),
        ("robot b : Rover at (1, 2) m facing 90 |", "deg rad", "m"),
        ("robot b { sensor s : E|", "Eye", "Rover"),
        ("robot b { drive { speed 1 m/s   tu|", "turn_rate", "capacity m/s"),
        ("robot b { drive { speed 1 |", "m/s km/h kn", "m s J turn_rate"),
        ("robot b { drive { speed 1 km/|", "km/h", "m"),
        ("robot b { drive { speed p|", "pace", "patience ada"),
        ("robot b { battery { capacity 5 k|", "kJ Wh mAh", "kg km"),
        ("robot b { choose 1 { default battery x {\n |", "capacity", "speed"),
        ("robot b { choose 1 { |", "battery default", "radius goal"),
        ("type Far : Eye { |", "range probability", "radius drive"),
        ("variable v { tag |", "position energy", "period"),
        ("goal g = |", "visit keep_apart", "ada"),
        ("goal g = visit(|", "rooms kitchen", "visit"),
        ("goal g = visit(rooms) { |", "dwell energy", "clearance"),
        ("goal g = visit(rooms) { dwell normal(3 |", "s min", "m"),
        ("goal g = visit(rooms) { dwell 1 s } after |", "work", "ada"),
        ("goal g = visit(\n  metric x = work.|", "completed met time", "energy"),
        ("require sum(team.en|", "energy large cost", "met"),
        ("constraint ada.|", "small large pack", "kitchen"),
        ("minimize |\n metric later = 1 }", "later cost mean work", "robot small"),
        ("fault f { |", "fail drop", "robot"),
        ("fault f { slow ada |", "to at chance", "by"),
        ("fault f { slow ada at 5 |", "s", "m"),
        ('}\nimport "cat|', "catalog/crazyflie.mission", "robot"),
        ("# ro|", "", "robot"),
    ],
)
def test_completion_in_text_that_does_not_parse(editor, typed, offered, withheld):
    labels = {item.label for item in editor.complete(MODEL, HEAD + typed)}
    assert set(offered.split()) <= labels and not labels & set(withheld.split())


@pytest.mark.parametrize(("typed", "start"), [("metric x = work.co|", 18), ("robot b { drive { speed 1 km/|", 28)])
def test_completion_replaces_what_is_typed(editor, typed, start):
    assert place(editor.complete(MODEL, HEAD + typed)[0].text_edit) == (9, start, len(typed) + 1)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("robot b { drive { turn_r|ate", ["Fastest turn", "Unit: rad/s", "Default: 180 deg/s"]),
        ("robot b { battery { |capacity 1 Wh } }", ["Unit: J", "charge", "Required"]),
        ("const e = 1.|5 Wh", ["1.5 Wh = 5,400 J"]),
        ("const v = -36 km|/h", ["-36 km/h = -10 m/s (a speed)"]),
        ("robot b : Turtle|Bot3", ["type TurtleBot3"]),
        ("goal g = vis|it(rooms)", ["Do a task", "`dwell`", "`completed`"]),
        ("metric x = work.ti|me", ["a time"]),
        ("cho|ose", ["choose 1..2"]),
    ],
)
def test_hover(editor, typed, said):
    text = editor.hover(MODEL, HEAD + typed).contents.value
    assert [each for each in said if each not in text] == []


@pytest.mark.parametrize(
    ("typed", "file", "word"),
    [
        ("metric x = wo|rk.time", MODEL, "work = visit"),
        ("constraint ada.lar|ge", MODEL, "large {"),
        ("goal g = visit(kit|chen)", MODEL, "kitchen at"),
        ("robot b : Turtle|Bot3", ROOT / "missions/catalog/turtlebot3.mission", "TurtleBot3 {"),
        ('}\nimport "catalog/cra|zyflie.mission"', ROOT / "missions/catalog/crazyflie.mission", "# Bitcraze"),
        ('algorithm a = "lo|gic.py:Second"', "logic.py", "class Second"),
    ],
)
def test_definition(editor, typed, file, word):
    Path(MODEL).write_text(HEAD)
    Path("logic.py").write_text("class First: ...\n\nclass Second: ...\n")
    found = editor.definition(MODEL, HEAD + typed)
    line, column, _ = place(found)
    assert found.uri == uri_of(file) and Path(file).read_text("utf-8").split("\n")[line][column:].startswith(word)


def test_it_runs_none_of_the_python(editor):
    Path("logic.py").write_text(f"open({str(Path('ran').absolute())!r}, 'w')\nclass A: ...\ndef trees(): ...\n")
    text = HEAD + 'world { layout t = "logic.py:trees" }   algorithm a = "logic.py:A|" }'
    assert place(editor.definition(MODEL, text))[0] == 1
    assert editor.diagnostics(MODEL) == [] and not Path("ran").exists()


def test_formatting(editor):
    editor.type(MODEL, "mission m{ # \U0001f916\r\nduration 1s}#\U0001f916")
    (edit,) = editor.format(MODEL)
    assert edit.new_text == "mission m {   # \U0001f916\r\n  duration 1 s }   #\U0001f916\r\n"
    assert (edit.range.end.line, edit.range.end.character) == (1, 15)
    editor.type(MODEL, "mission m{")
    assert editor.format(MODEL) == []


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_the_outline_finds_the_statements_that_the_parser_does(file):
    def statements(holder):
        for each in holder.statements:
            yield each.keyword.span.start, each.name.text if each.name else ""
            yield from statements(each)

    source = read_source(file)
    entries = Project(source, read_source).outline.entries
    assert [(entry.start, entry.label) for entry in entries] == list(statements(parse(source)))


@pytest.mark.slow
def test_every_stage_of_typing_a_model_gets_an_answer():
    text = FILES[-1].read_text(encoding="utf-8")
    answered = 0
    for end in range(0, len(text), 3):
        project = Project(Source(MODEL, text[:end]), read_source)
        start, offers = complete(project, end)
        assert "\n" not in text[start:end]
        token = project.outline.token_at(end)
        answered += bool(offers or (token and describe_token(project, token, end)))
    assert answered > len(text) / 3 / 2
