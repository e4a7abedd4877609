"""Seeded property tests."""

import itertools
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, load

import teamsmith
from teamsmith.dsl.loader import load_model
from teamsmith.dsl.syntax.source import Source

pytestmark = pytest.mark.slow


def random_tree(rng):
    """A model's text, its choices, and its groups as (owner, minimum, maximum, members)."""
    choices, groups = [], []

    def member(owner, robot, depth):
        name = f"n{len(choices)}"
        path = f"{robot}.{name}" if robot else name
        choices.append(path)
        if robot and rng.random() < 0.6:
            return path, f"sensor {name} {{ cost {len(choices)} }}"
        if not robot and rng.random() < 0.6:
            return path, f"robot {name} at ({len(choices)}, 0) m {{ {contents(path, path, depth + 1)} }}"
        return path, f"option {name} {{ {contents(path, robot, depth + 1)} }}"

    def contents(owner, robot, depth):
        lines = []
        while len(choices) < 8 and depth < 3 and rng.random() < 0.9 - 0.3 * depth:
            made = [member(owner, robot, depth) for _ in range(rng.randint(1, 3)) if len(choices) < 10]
            low = rng.randint(0, len(made))
            high = rng.randint(low, len(made))
            groups.append((owner, low, high, [path for path, _ in made]))
            text = "\n".join(text for _, text in made)
            lines.append(
                f"optional {text}" if (low, high, len(made)) == (0, 1, 1) else f"choose {low}..{high} {{ {text} }}"
            )
        return "\n".join(lines)

    return contents(None, None, 0), choices, groups


RULES = {
    "{} implies {}": lambda a, b, c: not a or b,
    "not ({} and {}) or {}": lambda a, b, c: not (a and b) or c,
    "{} iff not {}": lambda a, b, c: a != b,
    "count({}, {}, {}) <= 1": lambda a, b, c: a + b + c <= 1,
}


@settings(max_examples=300)
@given(st.integers())
def test_counting_and_listing_agree_with_brute_force(seed):
    rng = random.Random(seed)
    text, choices, groups = random_tree(rng)
    rules = [(rng.choice(list(RULES)), rng.choices(choices, k=3)) for _ in range(rng.randint(0, 2) if choices else 0)]
    text += "".join(f"\nconstraint {rule.format(*names)}" for rule, names in rules)

    def is_valid(chosen):
        counts = (
            (owner is None or owner in chosen, low, high, len(chosen & set(members)))
            for owner, low, high, members in groups
        )
        fits = all(low <= count <= high if there else count == 0 for there, low, high, count in counts)
        return fits and all(RULES[rule](*(name in chosen for name in names)) for rule, names in rules)

    subsets = (set(subset) for size in range(len(choices) + 1) for subset in itertools.combinations(choices, size))
    expected = sorted(tuple(sorted(subset)) for subset in subsets if is_valid(subset))
    try:
        mission = load(text)
    except teamsmith.ModelError as error:
        assert not expected and "no valid design" in str(error)
        return
    assert mission.design_count == mission.configuration_count == len(expected)
    assert sorted(design.selected for design in mission.designs()) == expected
    assert sorted(design.selected for design in mission.sample(len(expected) + 1, seed=seed)) == expected
    assert mission.design().selected in expected


SEEDS = [*sorted((ROOT / "missions").glob("*/*.mission")), ROOT / "tests" / "everything.mission"]
TOKEN = re.compile(r'\s+|"[^"\n]*"|[\w.]+|\S')
VOCABULARY = sorted({token for path in SEEDS for token in TOKEN.findall(re.sub("#.*", "", path.read_text()))})
ODD = [
    "0",
    "-1",
    "1e999",
    "1e-999",
    "9" * 400,
    "..",
    ",",
    '""',
    "()",
    "{}",
    "²",
    "\u0661",
    "\x0c",
    "\U0001f916",
    "m/",
    "_",
]


def mutated(text, rng):
    tokens = TOKEN.findall(re.sub("#.*", "", text))
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(tokens)), rng.choice(rng.choice([VOCABULARY, VOCABULARY, ODD]))
        alike = [token for token in VOCABULARY if token[0].isalpha() == tokens[at][0].isalpha() and token[0].isalnum()]
        tokens[at : at + 1] = rng.choice([[], [other], [tokens[at], " ", other], *[[rng.choice(alike)]] * 3]) or [" "]
    lines = "".join(tokens).split("\n")
    if rng.random() < 0.4:
        lines.insert(
            rng.randrange(len(lines)), rng.choice(lines) if rng.random() < 0.5 else lines.pop(rng.randrange(len(lines)))
        )
    return "\n".join(lines)


def check_or_locate(path: Path, text):
    try:
        return load_model(path, source=Source("mutant", text)).mission.name
    except teamsmith.ModelError as error:
        assert all(1 <= each.line <= text.count("\n") + 1 for each in error.diagnostics if each.file == "mutant")
        assert all(each.message and "Expected" not in each.message for each in error.diagnostics)
        return str(error)


def test_the_model_with_every_feature_is_sound():
    assert teamsmith.load(SEEDS[-1]).design_count > 1


@settings(max_examples=500)
@given(st.sampled_from([*SEEDS, *SEEDS[-1:] * len(SEEDS)]), st.integers())
def test_mutated_models_never_crash_the_checker(path, seed):
    assert check_or_locate(path, mutated(path.read_text(), random.Random(seed)))


@settings(max_examples=200)
@given(st.text(max_size=60))
def test_arbitrary_text_never_crashes_the_checker(text):
    assert check_or_locate(Path("m.mission"), f"mission m {{ duration 1 s\n{text} }}")
