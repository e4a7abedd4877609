"""Each form of sentence that `explain` writes, with a check of what it claims against the exported runs."""

import re
from statistics import fmean

import pytest
from random_studies import INNER, SIGNS

N = r"([-+]?[\d,.]+(?:e[-+]\d+)?)"
ID = r"([a-f][0-9a-f]{11})"
CHECKS = {}


def claim(pattern):
    return lambda check: CHECKS.setdefault(re.compile(pattern), check)


def number(text):
    return float(text.replace(",", ""))


def shown(text):
    """What four digits can stand for."""
    return pytest.approx(number(text), rel=6e-4, abs=1e-6)


def check(facts, text):
    """Returns the forms that it has used."""
    used = set()
    while text:
        match = next(filter(None, (pattern.match(text) for pattern in CHECKS)), None)
        assert match, f"nothing checks: {text}"
        assert CHECKS[match.re](facts, *match.groups()), match[0]
        text = text[match.end() :].lstrip()
        used.add(match.re.pattern)
    return used


@claim(rf"{N} of {N} simulated designs met the requirements(?:, and {N} (?:is|are) undecided)?\.")
def _(facts, met, total, undecided):
    return (int(met), int(total), int(undecided or 0)) == (
        facts.count("met"),
        len(facts.runs),
        facts.count("undecided"),
    )


@claim(
    rf"No design is shown to meet the requirements: more runs are needed\. Of {N} simulated designs, {N} \w+ "
    r"undecided\."
)
def _(facts, total, undecided):
    return (0, int(total), int(undecided)) == (facts.count("met"), len(facts.runs), facts.count("undecided"))


@claim(r"No design meets the requirements: all that were simulated miss\.")
def _(facts):
    return facts.count("missed") == len(facts.runs) and not any(map(facts.passes, facts.runs))


@claim(r"Every simulated design( without a failed run)? falls short of ([\w, ]+)\.")
def _(facts, sound, names):
    ids = facts.sound if sound else facts.runs
    return all(set(names.split(", ")) <= set(facts.missed(facts.runs[id])) for id in ids)


@claim(r"Each requirement holds so far for some design, but no simulated design.*? passes all of [\w, ]+\.")
def _(facts):
    missed = [facts.missed(facts.runs[id]) for id in facts.sound]
    return all(missed) and all(any(name not in each for each in missed) for name in facts.drawn.requirements)


@claim(
    rf"What blocks is ground: with ground=(\w+), every design misses (.+?)\. Under its other values, {N} designs? "
    r"would pass so far\."
)
def _(facts, ground, names, passing):
    def missed(is_there):
        runs = ([r for r in facts.runs[id] if (r["conditions"]["ground"] == ground) == is_there] for id in facts.sound)
        return list(map(facts.missed, runs))

    named = set() if names == "a requirement" else set(names.split(", "))
    return all(each and named <= set(each) for each in missed(True)) and missed(False).count([]) == int(passing)


@claim(
    rf"A smaller step may do: {N} designs? \w+ ruled out without a run, and the nearest "
    rf"\(\w+: (\d)\*cart a=(\d) b=(\d)\) misses enough(?: by {N})?\. Relax that.*"
)
def _(facts, count, carts, a, b, gap):
    is_as_near = facts.bound("score").value - int(a) * int(b) - int(carts) == int(gap or 0)
    return is_as_near and int(count) == facts.ranking["ruled_out"]


@claim(r"No threshold was found that could be moved so as to let a simulated design through\.")
def _(facts):
    return not facts.sound


def _edits(facts, text):
    edits = re.findall(r"`([^`]+) [<>]=? ([\d.]+)(?: [s%])?` in place of `([^`]+)`", text)
    assert edits and all(any(old in str(each) for each in facts.drawn.bounds) for _, _, old in edits)
    return {INNER if old == "time <= 14 s" else figure: float(new) for figure, new, old in edits}


@claim(
    r"The least relaxation that is shown to let a simulated design through "
    rf"is (.+?): design {ID} \((.+?)\) is then met\."
)
def _(facts, text, id, description):
    def verdict(values):
        return next(e["verdict"] for e in facts.drawn.ranking_with(values)["ranking"] if e["design"] == id)

    edits = _edits(facts, text)
    steps = {name: 1 if name == "score" else 0.002 * value for name, value in edits.items()}
    is_upper = {name: name == INNER or "<" in facts.bound(name).sign for name in edits}
    tighter = [edits | {name: edits[name] + (-step if is_upper[name] else step)} for name, step in steps.items()]
    return description == facts.described(id) and verdict(edits) == "met" and "met" not in map(verdict, tighter)


@claim(rf"With (`.+?), design {ID} \(.+?\) passes its {N} runs so far, but that is too few to show that it is met\.")
def _(facts, text, id, runs):
    edits = _edits(facts, text)
    bounds = [each.edited(edits) for each in facts.drawn.bounds]
    verdicts = {entry["design"]: entry["verdict"] for entry in facts.drawn.ranking_with(edits)["ranking"]}
    return (
        int(runs) == len(facts.runs[id])
        and all(b.holds(facts.runs[id]) for b in bounds)
        and verdicts[id] == "undecided"
    )


@claim(
    r"(Best, and the cheapest shown to pass|Best|Cheapest shown to pass|Nearest cheaper design|Nearest miss): "
    rf"(.+?)  \(design {ID}\)"
)
def _(facts, title, description, id):
    facts.design, met = id, [each for each, entry in facts.entries.items() if entry["verdict"] == "met"]
    least = min(map(facts.cost, met), default=0)
    assert "Best" not in title or id == facts.ranking["best"]
    assert "shown" not in title or (id in met and facts.cost(id) == least)
    assert "cheaper" not in title or (facts.entries[id]["verdict"] == "missed" and facts.cost(id) < least)
    assert "miss" not in title or (not met and id == facts.ranking["nearest_miss"]["design"])
    return description == facts.described(id)


@claim(rf"(?:time {N}(?: ±[\d.e-]+)? s, )?cost {N}\.(?= |$)")
def _(facts, time, cost):
    is_timely = time is None or facts.entries[facts.design]["metrics"]["time"] == shown(time)
    return is_timely and facts.cost(facts.design) == shown(cost)


@claim(rf"It consists of (\d) × robot cart at {N}; (\d) × battery \(for cart\) at {N}\.")
def _(facts, carts, cart, batteries, battery):
    total = int(carts) * number(cart) + int(batteries) * number(battery)
    return int(carts) == int(batteries) == facts.size(facts.design) and total == pytest.approx(facts.cost(facts.design))


@claim(
    rf"(?:Verdict: met, at 95 % confidence|The confidence(?: that it holds in 95 % of all runs)? is 95 %), on {N} "
    r"seeds?\."
)
def _(facts, seeds):
    return int(seeds) == len(facts.seeds(facts.design))


@claim(
    rf"(?:This is unsettled: it passes on|That is unsettled, and rests on) {N} seeds?(?:, and --final-repeats 0 "
    r"allowed no more runs)?\."
)
def _(facts, seeds):
    return int(seeds) == len(facts.seeds(facts.design)) and not facts.ranking["settled"]


@claim(r"This is unsettled: it passes, but was not checked for chance, and --final-repeats 0 allowed no more runs\.")
def _(facts):
    return facts.passes(facts.design) and not facts.ranking["settled"]


@claim(rf"(?:A verdict takes more than its|It has run on only) {N} seeds?(?:, and chance plays a part)?\.")
def _(facts, seeds):
    return int(seeds) == len(facts.seeds(facts.design)) and any(run["noisy"] for run in facts.runs[facts.design])


@claim(r"Chance plays no part in its runs\.")
def _(facts):
    return not any(run["noisy"] for run in facts.runs[facts.design])


@claim(r"That is known without a run\.")
def _(facts):
    return facts.requirement == "enough" and facts.drawn.is_static


@claim(r"One such run is enough to miss it\.")
def _(facts):
    return any(facts.requirement in facts.missed([run]) for run in facts.runs[facts.design])


@claim(rf"It ties with {N} others?\.")
def _(facts, others):
    return sum(entry["rank"] == 1 for entry in facts.entries.values()) == 1 + int(others)


@claim(r"For time, all values of ground are averaged\.")
def _(facts):
    runs, entry = facts.runs[facts.design], facts.entries[facts.design]
    times = [run["metrics"]["time"] for run in runs if run["final"] or not entry["finalist"]]
    return entry["metrics"]["time"] == pytest.approx(fmean(times))


@claim(rf"It costs {N} less to buy than the best\.")
def _(facts, saving):
    return facts.cost(facts.ranking["best"]) - facts.cost(facts.design) == shown(saving)


@claim(rf"It would save {N}(?: against the cheapest that passes)?\.(?= |$)")
def _(facts, saving):
    least = min(facts.cost(id) for id, entry in facts.entries.items() if entry["verdict"] == "met")
    return least - facts.cost(facts.design) == shown(saving)


@claim(rf"{N} cheaper designs? not yet decided may pass too\.")
def _(facts, count):
    cheaper = (e for id, e in facts.entries.items() if facts.cost(id) < facts.cost(facts.design))
    return sum(entry["verdict"] == "undecided" for entry in cheaper) == int(count)


@claim(
    rf"(It misses|So far it falls short of) (timely|enough|both) \(.+?\)(?: (?:by {N}(?: s| %)?|just at its limit)"
    rf"(?: in the worst of its "
    rf"{N} runs| in its worst case)?)?\.(?= |$)"
)
def _(facts, opening, name, gap, runs):
    own, [bound, *_] = facts.runs[facts.design], facts.drawn.requirements[name]
    assert (opening == "It misses") == (facts.entries[facts.design]["requirements"][name]["verdict"] == "missed")
    assert gap is None or abs(bound.reading(own) - bound.value) == shown(gap)
    facts.requirement = name
    return name in facts.missed(own) and int(runs or len(own)) == len(own)


@claim(r"(timely|enough|both) is (met|missed|undecided)\.")
def _(facts, name, verdict):
    facts.requirement = name
    return facts.entries[facts.design]["requirements"][name]["verdict"] == verdict


@claim(rf"It holds in {N} of {N} runs\.")
def _(facts, holding, total):
    runs = facts.runs[facts.design]
    return (int(holding), int(total)) == (sum(facts.requirement not in facts.missed([r]) for r in runs), len(runs))


@claim(
    rf"(score|time|\w+\(.*?\)) is {N}(?: s| %)?(?: in the worst of its {N} runs| in its worst case)?: (?:{N}(?: s| "
    r"%)? )?(to spare|too high|too low|just at the limit)\."
)
def _(facts, figure, value, runs, gap, outcome):
    own, bound = facts.runs[facts.design], facts.bound(figure)
    reading = bound.reading(own)
    truth = "to spare" if bound.holds(own) else "too high" if reading > bound.value else "too low"
    assert outcome == (truth if gap else "just at the limit") and int(runs or len(own)) == len(own)
    return reading == shown(value) and abs(reading - bound.value) == shown(gap or "0")


@claim(r"What this assumes|How far this holds|Algorithms, with 95 % intervals")
def _(facts):
    return bool(facts.runs)


@claim(r"The model was changed by `--set way=15 m`\.")
def _(facts):
    return facts.ranking["set"] == {"way": "15 m"}


@claim(r"Only designs with `--(?:pick (eager)|set b=(2))` were searched\.")
def _(facts, algorithm, value):
    return all(facts.has(id, algorithm or f"b = {value}") for id in facts.runs)


@claim(r"It was tried with ground = dry, mud\.")
def _(facts):
    return all({run["conditions"]["ground"] for run in runs} == {"dry", "mud"} for runs in facts.runs.values())


@claim(rf"{N} designs? could not be judged in full, and cannot be the answer \({N} runs? failed or timed out\)\.")
def _(facts, designs, runs):
    failed = sum(run["status"] != "ok" for own in facts.runs.values() for run in own)
    return (int(designs), int(runs)) == (len(facts.runs) - len(facts.sound), failed)


@claim(rf"(?:{N} (cheaper|better) designs? \w+ undecided|These may yet pass)\. .*?(?:settling|settles)")
def _(facts, count, kind):
    undecided = [id for id in facts.sound if facts.entries[id]["verdict"] == "undecided"]
    if kind == "cheaper":
        return int(count) == sum(facts.cost(id) < facts.cost(facts.ranking["best"]) for id in undecided)
    return int(count or 1) <= len(undecided) and bool(count) == bool(facts.ranking["best"])


@claim(
    rf"((?:eager|lazy): .+?) \(design {ID}\) (passes|falls short) so far; (?:about {N} more runs? would decide "
    r"it|it is so near .+? needed)\."
)
def _(facts, description, id, state, runs):
    forecast = next(each["runs_to_decide"] for each in facts.ranking["contenders"] if each["design"] == id)
    assert runs is None or number(runs) == pytest.approx(forecast, rel=0.051)
    return description == facts.described(id) and (state == "passes") == facts.passes(id)


@claim(rf"Errors: {N} of {N} designs run to the end without an error")
def _(facts, sound, total):
    facts.requirement, facts.scope = None, list(facts.runs)
    return (int(sound), int(total)) == (len(facts.sound), len(facts.runs))


@claim(
    rf"(timely|enough|both) \(.+?\): {N} of {N} designs meet it(?:, and {N} \w+ undecided)?(?:\. Counting those "
    r"that pass so far)?"
)
def _(facts, name, met, total, undecided):
    facts.requirement, facts.scope = name, facts.sound
    verdicts = [facts.entries[id]["requirements"][name]["verdict"] for id in facts.sound]
    return (int(met), int(total), int(undecided or 0)) == (
        verdicts.count("met"),
        len(verdicts),
        verdicts.count("undecided"),
    )


@claim(rf"time, over the {N} designs?( that pass(?: so far)?)?")
def _(facts, total, passing):
    facts.scope = list(filter(facts.passes, facts.sound)) if passing else facts.sound
    return int(total) == len(facts.scope)


SCOPE = r"(?:With (eager|lazy), )?(?:[Aa]mong designs with ([^,]+), )?"


def _split(facts, algorithm, among, traits):
    ids = facts.within(algorithm, among)
    return [id for id in ids if facts.has(id, traits)], [id for id in ids if not facts.has(id, traits)]


def _tallies(facts, sides):
    return [count for side in sides for count in (sum(map(facts.succeeds, side)), len(side))]


@claim(
    rf"{SCOPE}[Ii]t (needs|is (?:always|never) met with|is met \w+ often with) (.+?): {N} of {N} such designs meet "
    rf"it, against {N} of {N} others\."
)
def _(facts, algorithm, among, verb, traits, *counts):
    own, having, other, lacking = truth = _tallies(facts, _split(facts, algorithm, among, traits))
    meanings = {"needs": not other, "always": own == having, "never": not own}
    meanings |= {"more": own / having > other / lacking, "less": own / having < other / lacking}
    return list(map(int, counts)) == truth and all(holds for word, holds in meanings.items() if word in verb)


@claim(rf"{SCOPE}[Tt]he runs end without an error in {N} of {N} designs with (.+?), against {N} of {N} others\.")
def _(facts, algorithm, among, own, having, traits, *counts):
    return list(map(int, (own, having, *counts))) == _tallies(facts, _split(facts, algorithm, among, traits))


@claim(rf"{SCOPE}[Ii]t averages {N} s in the {N} designs with (.+?), against {N} s in the other {N}\.")
def _(facts, algorithm, among, own, having, traits, other, lacking):
    sides = _split(facts, algorithm, among, traits)
    means = [fmean(facts.mean(id, "time", facts.shared_seeds) for id in side) for side in sides]
    return means == [shown(own), shown(other)] and list(map(len, sides)) == [int(having), int(lacking)]


@claim(
    r"(?:With (eager|lazy), )?([\w ]+ decides it: )?((?:a|b) = \d|\d carts?) in place of (\d)(?: carts?)? "
    rf"(?:(raises|lowers) (\w+) by {N}(?: ±[\d.e-]+)?(?: s)?|turns a miss into a pass|avoids an error) "
    rf"\((all|\d+ of) {N} like-for-like pairs\)(?:; {N} of {N} (?:meet it|run to the end), against {N} of {N})?\."
)
def _(facts, algorithm, decides, after, before, way, name, amount, agreeing, total, *counts):
    pairs = facts.pairs(facts.within(algorithm, ""), re.sub(r"\d", before, after), after)
    if name:
        gaps = [facts.mean(b, name, facts.shared_seeds) - facts.mean(a, name, facts.shared_seeds) for a, b in pairs]
        assert fmean(gaps) * (1 if way == "raises" else -1) == shown(amount)
        assert sum(gap * fmean(gaps) > 0 for gap in gaps if abs(gap) > 1e-7) == (
            len(pairs) if agreeing == "all" else int(agreeing[:-3])
        )
    if counts[0]:
        assert list(map(int, counts)) == _tallies(facts, list(zip(*pairs, strict=True))[::-1])
        assert bool(decides) == (counts[2] == "0")
    return int(total) == len(pairs)


@claim(r"In this sample that can hardly be told from (.+?)\.$")
def _(facts, trait):
    return len({facts.has(id, trait) for id in facts.scope}) == 2


@claim(r"No rule was found\. Chance plays no part, .*")
def _(facts):
    return not any(run["noisy"] for runs in facts.runs.values() for run in runs)


@claim(r"The sample is too thin to tell a cause from chance\.|No choice stands out from chance\.")
def _(facts):
    return len(facts.runs) < 72 or any(run["noisy"] for runs in facts.runs.values() for run in runs)


@claim(r"As for (timely|runs to the end)\.")
def _(facts, other):
    return all((other in facts.missed(facts.runs[id])) != facts.succeeds(id) for id in facts.sound)


@claim(rf"Single changes to design {ID}")
def _(facts, id):
    facts.design = id
    return id == next(iter(facts.entries))


def _neighbours(facts):
    entry, size = facts.entries[facts.design], facts.size(facts.design)
    algorithm, a, b = entry["algorithm"], entry["parameters"]["a"], entry["parameters"]["b"]
    changes = {f"Use algorithm {each}": (each, size, a, b) for each in ("eager", "lazy")}
    changes |= {f"Set a to {each}": (algorithm, size, each, b) for each in range(1, 5)}
    changes |= {f"Set b to {each}": (algorithm, size, a, each) for each in range(1, 4)}
    changes |= {"Add one cart": (algorithm, size + 1, a, b), "Drop one cart": (algorithm, size - 1, a, b)}
    ids = {facts.described(id): id for id in facts.runs}
    valid = {text: each for text, each in changes.items() if each != (algorithm, size, a, b) and 1 <= each[1] <= 3}
    if facts.drawn.is_static and (bounds := facts.drawn.requirements.get("enough")):
        holds = SIGNS[bounds[0].sign]
        valid = {text: each for text, each in valid.items() if holds(each[2] * each[3] + each[1], bounds[0].value)}
    return {text: ids.get("{}: {}*cart a={} b={}".format(*each)) for text, each in valid.items()}


def _gaps(text):
    return dict(re.findall(rf"(time|cost) {N}", text.removesuffix(".").replace(", ", " ")))


@claim(
    r"(Use algorithm \w+|Set . to \d|(?:Add|Drop) one cart): (?:mends ([\w, ]+) (?:but|and) )?(a run "
    r"fails|passes|misses [a-z]+(?:, (?:timely|enough))?)( so far, undecided)?(?:; (.+))?\.$"
)
def _(facts, change, mended, outcome, undecided, effects):
    own, other = facts.design, _neighbours(facts)[change]
    if other not in facts.sound:
        return outcome == "a run fails"
    missed, seeds = facts.missed(facts.runs[other]), facts.seeds(own) & facts.seeds(other)
    assert (mended or "") == ", ".join(name for name in facts.missed(facts.runs[own]) if name not in missed)
    assert bool(undecided) == (facts.entries[other]["verdict"] == "undecided")
    gaps = {
        name: facts.mean(other, name, seeds) - facts.mean(own, name, seeds) for name in {"cost", facts.drawn.objective}
    }
    assert gaps == {name: shown(_gaps(effects).get(name, "0")) for name in gaps}
    return outcome == (f"misses {', '.join(missed)}" if missed else "passes")


@claim(rf"{N} single changes? never ran\. `explain --try-changes` simulates what is missing\.")
def _(facts, count):
    narrowed = "Use" if "pick" in facts.drawn.options else "Set b" if "b" in facts.drawn.options.get("set", ()) else "-"
    untried = [text for text, id in _neighbours(facts).items() if not id]
    return int(count) in (len(untried), sum(not text.startswith(narrowed) for text in untried))


@claim(
    rf"(eager|lazy) against (\w+), on {N} shared configurations?\.(?: \w+ (misses|passes) in {N}, \w+ in {N}\.)?"
    rf"(?: (?:On average|In the {N} where both pass(?: so far)?,) (.+))?$"
)
def _(facts, first, second, total, verb, own, other, passing, effects):
    ids = {facts.described(id): id for id in facts.runs}
    pairs = [
        (id, ids[twin]) for text, id in ids.items() if first in text and (twin := text.replace(first, second)) in ids
    ]
    verdict = "missed" if verb == "misses" else "met"
    assert [sum(facts.entries[pair[side]]["verdict"] == verdict for pair in pairs) for side in (0, 1)] == [
        int(own),
        int(other),
    ]
    compared = [pair for pair in pairs if all(map(facts.passes if passing else facts.sound.__contains__, pair))]
    assert int(passing or len(compared)) == len(compared)
    if compared and facts.drawn.objective == "time":
        seeds = facts.shared_seeds if compared[1:] else set.intersection(*map(facts.seeds, compared[0]))
        gaps = [facts.mean(a, "time", seeds) - facts.mean(b, "time", seeds) for a, b in compared]
        assert fmean(gaps) == shown(_gaps(effects).get("time", "0"))
    return int(total) == len(pairs)


@claim(r"\w+ against \w+: no configuration has run with both, so they cannot be compared\.")
def _(facts):
    return len({facts.described(id).partition(": ")[2] for id in facts.runs}) == len(facts.runs)


@claim(rf"What happened in design {ID}, seed (\d+), ground=(\w+) \((.+)\)$")
def _(facts, id, seed, ground, description):
    [facts.run] = (run for run in facts.runs[id] if (run["seed"], run["conditions"]["ground"]) == (int(seed), ground))
    return description == facts.described(id)


@claim(rf"The goal trip was completed at {N} s\.")
def _(facts, time):
    return facts.run["metrics"]["time"] == pytest.approx(number(time), abs=0.051)


@claim(r"No robot failed, ran out of energy or was blocked\.")
def _(facts):
    return not any(entry["event"] in ("failed", "empty", "blocked") for entry in facts.run["log"])


@claim(r"This run misses (\w+): (.+)\.$")
def _(facts, name, figures):
    values = re.findall(rf"(time|score) is {N}", figures.replace(", ", " "))
    return name in facts.missed([facts.run]) and values and all(facts.run["metrics"][n] == shown(v) for n, v in values)


@claim(r"One run does not decide (\w+), which is about all of a design's runs together\.")
def _(facts, name):
    return any(word in facts.drawn.requirements[name][0].figure for word in ("mean", "percentile", "probability"))


@claim(r"This run meets every requirement\.")
def _(facts):
    return not facts.missed([facts.run])


@claim(r"(?s)The run failed: (.+)")
def _(facts, error):
    return facts.run["error"] == error


@claim(rf"Only {N} designs of 72 ran(, narrowed by --pick or --set)?\. A better or cheaper one may exist\.")
def _(facts, count, narrowed):
    is_narrowed = "pick" in facts.drawn.options or "b" in facts.drawn.options.get("set", ())
    return int(count) == len(facts.runs) < 72 and bool(narrowed) == is_narrowed


@claim(
    rf"Chance plays a part(?: in {N} designs?)?, and the designs share {N} seeds?, "
    r"so a cause may rest on that luck\. .*"
)
def _(facts, designs, seeds):
    noisy = sum(any(run["noisy"] for run in runs) for runs in facts.runs.values())
    return int(seeds) == len(facts.shared_seeds) and int(designs or len(facts.runs)) == noisy
