"""UVL in and out. Counts are compared with published ones, with brute force, and across a round trip."""

import itertools
import random
import sys
from pathlib import Path

import pytest
from antlr4 import CommonTokenStream, InputStream
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, load, published, shared
from uvl.UVLCustomLexer import UVLCustomLexer
from uvl.UVLPythonParser import UVLPythonParser

import teamsmith
from teamsmith.dsl.syntax.vocabulary import FORMS

CART = """\
namespace Shop
features
    Cart
        mandatory
            Base
                alternative
                    Wheels {cost 20, weight 2}
                    Tracks {cost 50, weight 6.5}
        optional
            Arm {cost 30, weight 3}
            "Front lamp" {weight 1}
constraints
    Arm => Tracks
"""
FREE = CART.removesuffix("    Arm => Tracks\n")  # 8 configurations


def imported(text):
    Path("in.uvl").write_bytes(text if isinstance(text, bytes) else text.encode())
    Path("out.mission").unlink(missing_ok=True)
    return teamsmith.import_model("in.uvl", "out.mission")


def count(text):
    result = imported(text)
    assert not result.omissions
    return result.mission.configuration_count


def optional(names):
    return "features\n\tRoot\n\t\toptional\n" + "".join(f"\t\t\t{name}\n" for name in names)


def round_trip(mission):
    (path,) = mission.generate("uvl", "exported").files
    parser = UVLPythonParser(CommonTokenStream(UVLCustomLexer(InputStream(path.read_text("utf-8")))))
    parser.featureModel()
    assert parser.getNumberOfSyntaxErrors() == 0  # without our own preparation of the text
    return count(path.read_bytes())


@pytest.mark.slow
def test_published_models_have_their_published_counts(cli):
    rows = published("uvl/INDEX.csv")
    counts = {}
    for row in rows:
        output = row["file"].replace(".uvl", ".mission")
        assert cli("import", shared(f"uvl/{row['file']}"), "-o", output).code == 0
        assert "no errors;" in cli("check", output).out
        counts[row["file"]] = str(cli("space", output, "--json").json["configurations"])
    assert rows and counts == {row["file"]: row["configurations"] for row in rows}


def test_the_mission_reads_like_the_model():
    imported(CART.replace(", weight 2", "").replace(", weight 6.5", "").replace(", weight 3", ""))
    assert Path("out.mission").read_text().splitlines() == [
        "# Imported from in.uvl.",
        "#",
        "# Renamed:",
        '#   "Front lamp" is Front_lamp',
        "",
        "mission Shop {",
        "  duration 10 min  # a placeholder: a feature model has no duration",
        "",
        "  const Front_lamp_weight = 1",
        "",
        "  option Cart {",
        "    option Base {",
        "      choose 1 {",
        "        option Wheels { cost 20 }",
        "        option Tracks { cost 50 }",
        "      }",
        "    }",
        "    optional option Arm { cost 30 }",
        "    optional option Front_lamp",
        "  }",
        "",
        "  constraint Arm implies Tracks",
        "}",
    ]


def random_formula(rng, names, depth):
    """In UVL and in Python."""
    if depth == 0 or rng.random() < 0.2:
        return (rng.choice(names),) * 2
    (a, x), (b, y) = random_formula(rng, names, depth - 1), random_formula(rng, names, depth - 1)
    signs = {"&": "and", "|": "or", "=>": "<=", "<=>": "=="}
    sign = rng.choice([*signs, "!"])
    return (f"!{a}", f"(not {x})") if sign == "!" else (f"({a} {sign} {b})", f"({x} {signs[sign]} {y})")


@pytest.mark.slow
@settings(max_examples=120)
@given(st.integers())
def test_import_agrees_with_brute_force(seed):
    rng, names, groups, lines = random.Random(seed), [], [], ["features"]

    def grow(depth):
        names.append(name := f"F{len(names)}")
        lines.append(" " * depth + name)
        while len(names) < 7 and rng.random() < 0.6:
            size = rng.randint(1, 2 if len(names) > 3 else 3)
            low = rng.randint(0, 2)
            words = {"mandatory": (size, size), "optional": (0, size), "or": (1, size), "alternative": (1, 1)}
            words |= {f"[{low}..*]": (low, size), f"[{low}..3]": (low, 3), f"[{low}]": (low, low)}
            lines.append(" " * (depth + 1) + (word := rng.choice(list(words))))
            groups.append((name, *words[word], [grow(depth + 2) for _ in range(size)]))
        return name

    # Half of the trees hang from a chain that takes them past the limit on nesting.
    chain = rng.choice([0, 0, 14, 20])
    for level in range(chain):
        lines += [" " * (2 * level + 1) + f"Link{level}", " " * (2 * level + 2) + "mandatory"]
    grow(2 * chain + 1)
    rules = [random_formula(rng, names, 3) for _ in range(rng.randint(0, 2))]
    lines += (["constraints"] if rules else []) + [f" {rule}" for rule, _ in rules]
    expected = 0
    for values in itertools.product([True], *[[False, True]] * (len(names) - 1)):
        on = dict(zip(names, values, strict=True))
        sizes = ((on[owner], low, high, sum(on[each] for each in members)) for owner, low, high, members in groups)
        fits = all(low <= size <= high if there else size == 0 for there, low, high, size in sizes)
        expected += fits and all(eval(rule, {}, on) for _, rule in rules)
    if expected:
        assert count("\n".join(lines)) == expected
    else:
        with pytest.raises(teamsmith.ModelError, match="no valid design"):
            count("\n".join(lines))


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("Arm => Tracks => Wheels", 4),  # UVL groups this to the left, a mission to the right
        ("!Arm & Wheels | Tracks", 6),
        ("sum(cost) <= 50", 6),
        ("sum(weight) < 6", 3),
        ("sum(Base, weight) > 2", 4),
        ("avg(cost) == 25", 2),
        ("Tracks.weight - (Arm.weight - 1) * 2 == 2.5", 2),
        ("10 - Arm.weight - Wheels.weight + -1 == 4", 2),
        ("floor(Tracks.weight) == 6 & ceil(Tracks.weight) / 2 == 3.5", 4),
        ('Arm + "Front lamp" <= 1', 6),
    ],
)
def test_constraints_keep_their_meaning(constraint, expected):
    assert count(f"{FREE}    {constraint}") == expected


def test_constraints_in_attributes_hold():
    assert count(optional(["A {constraint A => B}", "B {constraints [B => C, !D]}", "C", "D"])) == 4


@pytest.mark.parametrize(
    "changed",
    [
        CART.replace("    ", "\t"),
        CART.replace("\n", " \r\n\r\n").encode("utf-16"),
        "// first\n\n/* second\n   third */\n" + CART.replace("Cart\n", "Cart // it's /* not\n") + "// last",
        CART.replace("Base", "Base /* one */").replace("Arm =>", "/* two */ Arm =>"),
        CART.replace("        optional", "// aside\n        optional").replace("cost 30,", "\ncost 30, // why\n"),
        CART.replace("Front lamp", "Front // lamp"),
        CART.replace("features", "include\n    Boolean.*\n    Arithmetic.aggregate-function\nfeatures"),
    ],
)
def test_layout_and_comments_change_nothing(changed):
    assert count(changed) == 6


def test_awkward_names_become_valid_and_stay_apart():
    words = [*FORMS, "team", "cost", "mass", "true", "default", "of", "except", "when", "at", "not", "or", "optional"]
    words += ["count", "m", "a b", "a-b", "a_b", "C++", "C#", "3G", "???", "Größe", "x²", "team_"]
    rules = "".join(f'\t"{first}" => "{second}"\n' for first, second in itertools.pairwise(words))
    result = imported(optional(f'"{word}"' for word in words) + f"constraints\n{rules}")
    assert result.mission.configuration_count == len(words) + 1
    shown = [result.renames.get(name) for name in ("a_b", "a b", "a-b", "C++", "3G", "Größe", "cost")]
    assert shown == [None, "a_b_2", "a_b_3", "C_plus_plus", "_3G", None, "cost_"]


@pytest.mark.slow
def test_a_deep_tree_and_long_constraints_import():
    levels = (
        f"{' ' * (2 * n + 1)}F{n} {{cost 1}}\n{' ' * (2 * n + 2)}alternative\n{' ' * (2 * n + 3)}End{n}\n"
        for n in range(300)
    )
    assert count("features\n" + "".join(levels)) == 300
    names = [f"F{n}" for n in range(200)]
    assert count(f"{optional(names)}constraints\n\t{' | '.join(names)}\n\t{' + '.join(names)} < 2") == 200


@pytest.mark.slow
def test_six_hundred_features_are_counted_exactly():
    parts = [f"P{n}\n\t\t\t\talternative\n\t\t\t\t\tA{n}\n\t\t\t\t\tB{n}" for n in range(200)]
    rules = "".join(f"\tA{n} => !A{n + 1}\n" for n in range(199))
    ends_in_a, others = 1, 2
    for _ in range(199):
        ends_in_a, others = others, 2 * (ends_in_a + others)
    assert count(f"{optional(parts)}constraints\n{rules}") == ends_in_a + others


@pytest.mark.slow
def test_siblings_are_reordered_where_their_order_is_too_entangled():
    names = [f"{letter}{n}" for letter in "AB" for n in range(300)]
    rules = "".join(f"\tA{n} => B{n}\n" for n in range(300))
    assert count(f"{optional(names)}constraints\n{rules}") == 3**300
    assert "reordered" in Path("out.mission").read_text()


def test_what_is_left_out_is_listed_on_standard_error_and_in_the_file(cli):
    features = ["Integer Size", "Wheel cardinality [2..4]", "parts.Motor", "Tag {abstract, note 'x', n 2}"]
    deep = "Tag & (Size | (" * 25 + "Tag" + "))" * 25
    rules = [
        "Size > 3",
        "sum(Size) > 3",
        "parts.Brake => Tag",
        "Tag.note == 'x'",
        "Tag => 4 / Tag.n > 1",
        deep,
        "Tag => Wheel",
    ]
    Path("in.uvl").write_text(
        "imports\n\tlib.Parts as parts\n" + optional(features) + "\n\t".join(["constraints", *rules])
    )
    result = cli("import", "in.uvl", "-o", "out.mission", "--json")
    assert (result.code, result.json["configurations"]) == (0, 12)
    omissions = result.json["omissions"]
    assert [each["line"] for each in omissions] == [2, 6, 7, 9, 9, 11, 12, 13, 14, 15, 16]
    assert ["upper bound" in each["message"] for each in omissions] == [False] * 5 + [True] * 6
    for each in omissions:
        assert each["message"] in result.err and each["message"] in Path("out.mission").read_text()


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", "1:1", "empty"),
        ("<html></html>", "1:1", "not a UVL"),
        ("namespace Shop\n", "1:1", "no 'features'"),
        (CART[: CART.index("cost 50")], "8:28", "never closed"),
        (CART[: CART.index("Wheels")], "6:27", "ends in the middle"),
        (CART.removesuffix("Tracks\n"), "13:10", "ends in the middle"),
        (CART.removesuffix("ks\n"), "13:12", "Did you mean 'Tracks'"),
        (CART + "    Arm & Wheels", "14:5", "no valid design"),
        (CART + "    Arm.wieght > 1", "14:5", "Did you mean 'weight'"),
        (CART.replace("alternative", "[3..4]"), "6:17", "no valid design"),
        (CART.replace("alternative", "[2..1]"), "6:17", "not a range"),
        (CART.replace("mandatory", "mandatroy"), "4:9", "comes a group"),
        (CART.replace("        optional", "      optional"), "9:7", "indentation"),
        (CART.replace("Wheels", "Arm"), "10:13", "on line 7"),
        (CART.replace("Base", "Bäse€"), "5:17", "double quotes"),
    ],
)
def test_a_bad_file_gets_a_located_message_and_no_output(cli, text, place, cause):
    Path("in.uvl").write_text(text, encoding="utf-8")
    result = cli("import", "in.uvl", "-o", "out.mission")
    assert (result.code, result.out) == (2, "")
    assert result.err.startswith(f"in.uvl:{place}: error") and cause in result.err
    assert list(Path().iterdir()) == [Path("in.uvl")]


@pytest.mark.slow
def test_a_file_cut_anywhere_is_imported_or_refused():
    refused = 0
    for end in range(len(CART)):
        try:
            imported(CART[:end])
        except teamsmith.ModelError as error:
            refused += 1
            assert error.diagnostics[0].file == "in.uvl" and not Path("out.mission").exists()
    assert refused > len(CART) / 2


def test_the_format_is_told_by_content(cli):
    Path("model.txt").write_text(CART)
    Path("notes.txt").write_text("Dear all")
    assert cli("import", "model.txt", "-o", "a.mission").out.startswith("Wrote a.mission: 6 configurations.")
    assert "no format that can be imported" in cli("import", "notes.txt", "-o", "b.mission").err


def test_a_different_file_is_not_overwritten(cli):
    imported(CART)
    assert cli("import", "in.uvl", "-o", "out.mission").code == 0
    Path("out.mission").write_text("mine")
    result = cli("import", "in.uvl", "-o", "out.mission")
    assert (result.code, Path("out.mission").read_text()) == (2, "mine") and "already exists" in result.err


def test_fixed_and_a_missing_library_are_explained(cli, monkeypatch):
    Path("in.uvl").write_text(CART)
    result = cli("import", "in.uvl", "-o", "out.mission", "--fixed")
    assert result.code == 2 and "--fixed does not apply" in result.err
    monkeypatch.delitem(sys.modules, "teamsmith.dsl.importers.uvl_parser", raising=False)
    monkeypatch.setitem(sys.modules, "uvl.UVLCustomLexer", None)
    result = cli("import", "in.uvl", "-o", "out.mission")
    assert result.code == 1 and "'.[uvl]'" in result.err and not Path("out.mission").exists()


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("healthcare", {}),
        ("healthcare", {"pick": "tb3_1.high,energy_aware"}),
        (ROOT / "tests/everything.mission", {}),
        (ROOT / "tests/everything.mission", {"set": {"pace": "2.5 m/s"}, "pick": "b.hook"}),
    ],
)
def test_a_round_trip_keeps_the_number_of_designs(model, options):
    mission = teamsmith.load(model, **options)
    assert round_trip(mission) == mission.design_count


RULES = [
    "{} implies ({} implies {})",
    "not ({} and {}) iff {}",
    "any({}, all({}, true), not {})",
    "count({}, {}, {}) <= 1",
    "count({}, {}, {}) != p",
    "cost <= 6 + p or {}",
    "sum(team.cost) >= 4 or {}",
    "mean(team.cost) < 5",
    "r0.cost > 2 and {} == {}",
    "mode == calm implies {}",
]


@pytest.mark.slow
@settings(max_examples=80)
@given(st.integers())
def test_a_round_trip_keeps_the_number_of_random_designs(seed):
    rng = random.Random(seed)

    def group(members):
        low = rng.randint(0, len(members))
        return f"choose {low}..{rng.randint(max(low, 1), len(members))} {{ {' '.join(members)} }}"

    parts = [[f"sensor {name} {{ cost {rng.randint(1, 4)} }}" for name in "ab"] for _ in range(3)]
    robots = [f"robot r{n} at ({n}, 0) m {{ cost 0   {group(own)} }}" for n, own in enumerate(parts)]
    names = ["r0_a", "features", "größe", *(f"r{n}{part}" for n in range(3) for part in ("", ".a", ".b"))]
    lines = [group(robots), "optional option r0_a { option features { optional option größe } }"]
    lines += ["param p in {-1, 1, 1.5}", "param mode in {calm, bold}"]
    lines += [f"constraint {rule.format(*rng.sample(names, 3))}" for rule in rng.sample(RULES, 3)]
    try:
        mission = load("\n".join(lines))
    except teamsmith.ModelError as error:
        assert "no valid design" in str(error)
        return
    assert round_trip(mission) == mission.design_count


def test_a_constraint_too_large_to_export_is_listed(cli):
    names = [f"o{n}" for n in range(16)]
    load("".join(f"optional option {name}\n" for name in names) + f"constraint count({', '.join(names)}) <= 7")
    result = cli("generate", "m.mission", "--target", "uvl")
    assert result.code == 0 and "upper bound" in result.err and "upper bound" in Path("m.uvl").read_text()
    assert "upper bound" in teamsmith.load("m.mission").generate("uvl").omissions[0]
    assert count(Path("m.uvl").read_bytes()) == 2**16


def test_an_edited_export_is_kept():
    path = Path("out/healthcare.uvl")
    teamsmith.load("healthcare").generate("uvl", "out")
    assert teamsmith.load("healthcare", pick="g1").generate("uvl", "out").files == {path: "written"}
    path.write_text(path.read_text() + "\tg2\n")
    assert teamsmith.load("healthcare").generate("uvl", "out").files == {path: "kept"}


def test_exported_copies_keep_to_their_parameter():
    yard = "world { region yard = rectangle((0, 0) m, (9, 9) m) }"
    load(f"{yard}   param robots in {{2, 3, 6}}   robot cart[robots - 2] in yard").generate("uvl")
    assert count(Path("m.uvl").read_bytes()) == 3
