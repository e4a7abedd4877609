"""`teamsmith format`."""

import re
import shutil
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from manual import PAGES, blocks
from support import ROOT

import teamsmith
from teamsmith.dsl import formatting
from teamsmith.dsl.formatting import format_text
from teamsmith.dsl.loader import load_model
from teamsmith.dsl.syntax.source import Source, read_source
from teamsmith.model.randomness import stream

SHIPPED = sorted([*ROOT.glob("missions/*/*.mission"), *ROOT.glob("examples/*/*.mission")])
FILES = [*SHIPPED, *sorted(ROOT.glob("benchmarks/**/*.mission")), ROOT / "tests/everything.mission"]
EXAMPLES = [
    pytest.param(block.text, id=f"{page.name}:{number}")
    for page in PAGES
    for number, block in enumerate(blocks(page))
    if block.language == "mission"
]
UNTIDY = "mission m{ # caf\u00e9\nduration 1s\n}"
TIDY = "mission m {   # caf\u00e9\n  duration 1 s\n}\n"


def formatted(text):
    return format_text(Source("m.mission", text))


def comments(text):
    return [match[1].rstrip() for match in re.finditer(r'"[^"\n]*"|(#.*)', text) if match[1]]


def meaning(path, text):
    """The default design's id and a few others, and the model less what is named after a formula's text."""
    checked = load_model(path, source=Source(str(path), text))
    ids = [design.id for design in islice(checked.space.shuffled(stream(0, "search")), 3)]
    unnamed = {"metrics": len(checked.mission.metrics), "criteria": None}
    return checked.space.default().id, ids, checked.space.size, dict(checked.mission) | unnamed


def assert_harmless(path, text):
    once = formatted(text)
    assert formatted(once) == once
    assert comments(once) == comments(text) and "".join(once.split()) == "".join(text.split())
    if re.search(r"^\s*mission\s", text, re.M):
        assert meaning(path, once) == meaning(path, text)


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_formatting_a_file_is_harmless(file):
    text = read_source(file).text
    squeezed = re.sub(r'("[^"\n]*"|#.*)| +', lambda match: match[1] or " ", text)
    assert_harmless(file, squeezed)
    assert formatted(squeezed) == formatted(text)


@pytest.mark.slow
@pytest.mark.parametrize("text", EXAMPLES)
def test_formatting_an_example_is_harmless(text):
    for page in PAGES:
        for block in blocks(page):
            if block.language == "csv":
                block.save()
    assert_harmless(Path("m.mission"), text)
    if not re.search(r"^mission ", text, re.M):
        assert_harmless(Path("m.mission"), f"mission m {{ duration 60 s\n{text}}}")


@pytest.mark.slow
@settings(max_examples=16)
@given(st.sampled_from([FILES[-1], ROOT / "missions/bo_alpha/bo_alpha.mission"]), st.randoms(use_true_random=True))
def test_scrambled_space_and_comments(file, random):
    def scrambled(match, spaces, line_ends, brackets):
        choices = {" ": spaces, "\n": line_ends}.get(match[0][0], brackets)
        return match[1] or match[0].strip() + random.choice(choices)

    def scramble(*choices):
        return re.sub(r'("[^"\n]*"|#.*)| +|\n|[({,]', lambda match: scrambled(match, *choices), text)

    text, spaces = read_source(file).text, [" ", "  ", "\t", "\u00a0", " " * 9]
    assert formatted(scramble(spaces, ["\n", " \n\t"], ["", *spaces])) == formatted(text)
    breaks = ["\n", "\n\n\n", ' # a "{ (\n', "\n#\n", "#}\n\n  # \u00e9\n"]
    mixed = scramble(spaces, breaks, ["", "", "", " ", *breaks])
    assert_harmless(file, mixed)
    assert meaning(file, mixed) == meaning(file, text)


def test_the_layout():
    untidy = """

    mission m{

    duration 1min#short
    const a=-  b*( 2+c )#long
    const long_name=polygon((0,0)m,
    (1,0)m)


    param n in 1 .. 3
    param pace in 1m/s..2m/s
    robot r[ 2 ]:Rover in yard{
    battery small{capacity 2Wh cost 1}
    battery xl{capacity 200Wh cost 10}
    # last

    }
    require ok : a>1 and
    not b
    }"""
    assert formatted(untidy).split("\n") == [
        "mission m {",
        "  duration 1 min                   #short",
        "  const a         = -b * (2 + c)   #long",
        "  const long_name = polygon((0, 0) m,",
        "                            (1, 0) m)",
        "",
        "  param n    in 1..3",
        "  param pace in 1 m/s .. 2 m/s",
        "  robot r[2] : Rover in yard {",
        "    battery small { capacity 2 Wh     cost 1 }",
        "    battery xl    { capacity 200 Wh   cost 10 }",
        "    # last",
        "  }",
        "  require ok: a > 1 and",
        "      not b",
        "}",
        "",
    ]


def test_a_decimal_comma_stays_a_mistake():
    assert formatted("const a = max(1,5, 2)\nconst b = (1,5) m") == "const a = max(1,5, 2)\nconst b = (1, 5) m\n"


def test_what_is_shipped_is_formatted(cli):
    result = cli("format", "--check", *SHIPPED, teamsmith.new("yard"))
    assert result.code == 0, result.out


def test_check_print_and_rewrite(cli):
    path = Path("my yard/my yard.mission")
    path.parent.mkdir()
    path.write_text(UNTIDY, encoding="utf-8")
    path.chmod(0o640)
    assert cli("format", "my yard", "--check").code == 1
    assert cli("format", path, "--stdout").out == TIDY
    assert path.read_text(encoding="utf-8") == UNTIDY
    assert cli("format", path).code == cli("format", path, "--check").code == 0
    assert path.read_text(encoding="utf-8") == TIDY and path.stat().st_mode & 0o777 == 0o640
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("\ufeff", "utf-8"),
        ("\ufeff", "utf-16-le"),
        ("\ufeff", "utf-16-be"),
        ("", "utf-16-le"),
        ("", "cp1252"),
    ],
)
def test_the_way_it_was_saved_stays(cli, mark, encoding, line_end):
    Path("m.mission").write_bytes((mark + UNTIDY.replace("\n", line_end)).encode(encoding))
    assert cli("format", "m.mission").err == ""
    assert Path("m.mission").read_bytes() == (mark + TIDY.replace("\n", line_end)).encode(encoding)


def test_mixed_encodings_become_utf8_with_a_warning(cli):
    Path("m.mission").write_bytes(b"# na\xefve\n" + UNTIDY.encode())
    assert "all UTF-8" in cli("format", "m.mission").err
    assert Path("m.mission").read_bytes() == f"# na\u00efve\n{TIDY}".encode()


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"mission m{\n duration 1 s; }", "bad.mission:2:14: error"),
        (b"mission m{\n}# \x81", "bad.mission:2 has bytes in an unknown encoding"),
        ("mission m{\n}# a".encode("utf-16") + b"\n", "has bytes in an unknown encoding"),
    ],
)
def test_a_file_that_cannot_be_formatted_is_untouched_and_the_rest_are_done(cli, data, said):
    Path("bad.mission").write_bytes(data)
    Path("good.mission").write_text(UNTIDY, encoding="utf-8")
    result = cli("format", "bad.mission", "good.mission")
    assert result.code == 2 and said in result.err
    assert Path("bad.mission").read_bytes() == data and Path("good.mission").read_text(encoding="utf-8") == TIDY


def test_a_layout_that_lost_a_comment_is_refused(monkeypatch):
    monkeypatch.setattr(formatting, "lay_out", lambda pieces: "mission m { duration 1 s }\n")
    with pytest.raises(teamsmith.InputError, match="left as it is"):
        formatted(UNTIDY)


def test_a_bundled_mission_is_not_rewritten(cli, monkeypatch):
    model = Path("bundled/own/own.mission").absolute()
    model.parent.mkdir(parents=True)
    model.write_text(UNTIDY, encoding="utf-8")
    monkeypatch.setattr("teamsmith.dsl.readers.finding.bundled_folder", lambda: model.parent.parent)
    result = cli("format", "own")
    assert result.code == 2 and "never rewritten" in result.err and model.read_text(encoding="utf-8") == UNTIDY
    assert cli("format", shutil.copy(model, "copy.mission")).code == 0
