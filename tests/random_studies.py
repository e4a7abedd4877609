"""Small studies drawn at random, with their requirements in a form that a test can work out for itself."""

import math
import operator
import random
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from support import write

import teamsmith

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
INNER = "the threshold within the probability"
CODE = """
pause = 0.0
def on_start(self):
    if self.parameters["a"] * self.parameters["b"] == {crashing} and self.pause: raise ValueError("no plan")
    self.robots[0].wait(self.pause)
    self.robots[0].visit(self.sites[0])
"""


class Bound(NamedTuple):
    figure: str
    sign: str
    value: float
    unit: str = ""
    is_mirrored: bool = False
    inner: float = 14  # s, within a probability

    def __str__(self):
        number = f"{self.value:.10g} {self.unit}".rstrip()
        mirrored = self.sign.translate(str.maketrans("<>", "><"))
        figure = self.figure.replace("14 s", f"{self.inner:.10g} s")
        return f"{number} {mirrored} {figure}" if self.is_mirrored else f"{figure} {self.sign} {number}"

    def edited(self, values):
        return self._replace(value=values.get(self.figure, self.value), inner=values.get(INNER, 14))

    def reading(self, runs):
        """In the worst run or case."""
        cases = [[run["metrics"] for run in runs if run["conditions"]["ground"] == each] for each in ("dry", "mud")]
        times = [sorted(each["time"] for each in case) for case in cases if case]
        values = {
            "time": [time for case in times for time in case],
            "worst(time)": [case[-1] for case in times],
            "mean(time)": list(map(fmean, times)),
            "overall(mean(time))": [fmean(time for case in times for time in case)],
            "percentile(time, 80 %)": [case[math.ceil(0.8 * len(case) - 1e-9) - 1] for case in times],
            "probability(time <= 14 s)": [100 * fmean(time <= self.inner + 1e-8 for time in case) for case in times],
            "score": [run["metrics"]["score"] for run in runs],
        }[self.figure]
        return max(values) if "<" in self.sign else min(values)

    def holds(self, runs):
        return SIGNS[self.sign](round(self.reading(runs), 8), self.value)


class RandomStudy:
    def __init__(self, number):
        self.luck = luck = random.Random(number)
        figures = ["time", "worst(time)", "mean(time)", "overall(mean(time))", "percentile(time, 80 %)", ""]
        timely = Bound("probability(time <= 14 s)", ">=", luck.choice([50, 80, 100]), "%")
        if figure := figures[number % len(figures)]:
            timely = Bound(figure, luck.choice(["<", "<="]), luck.choice([4, 6, 12, 17, 30]), "s", luck.random() < 0.3)
        enough = Bound("score", luck.choice([">", ">="]), luck.choice([2, 6, 9, 16]))
        self.requirements = luck.choice([{"timely": [timely], "enough": [enough]}, {"both": [timely, enough]}])
        self.is_static = enough.value <= 6 and luck.random() < 0.6  # then `enough` rules designs out without a run
        self.price, self.objective = luck.choice([100, 999.99]), luck.choice(["cost", "time"])
        self.noise, self._mud = luck.choice(["", "speed_noise 10 %"]), luck.choice([1, 2])
        self._code = CODE.format(crashing=luck.choice([0, 0, 4]))
        self.options = luck.choice([{}, {}, {"pick": "eager"}, {"set": {"way": "15 m"}}, {"set": {"b": 2}}])
        search = luck.choice([{"strategy": "exhaustive"}] * 3 + [{"strategy": "random", "budget": 20}])
        self.rewrite(self.requirements)
        extra = {"repeats": luck.choice([1, 3]), "final_repeats": luck.choice([0, 90, 90, 90])}
        teamsmith.load(Path("m.mission"), **self.options).explore(workers=1, **search, **extra)
        self.study = teamsmith.open_study("m.study")

    def rewrite(self, requirements):
        required = (f"require {name}: {' and '.join(map(str, bounds))}" for name, bounds in requirements.items())
        body = f"""
        const way = 20 m   param a in 1..4   param b in 1..3   condition ground in {{dry, mud}}
        world {{ sites spots {{ far at (way, 0 m) }}   region depot = rectangle((-2, -2) m, (2, 2) m) }}
        robot cart[1..3] in depot {{
          cost {self.price} * a   battery {{ capacity 1 kJ   cost 7.25 * b }}   power {{ idle 0 W }}
          drive {{ speed a * 1 m/s / if(ground == mud, {self._mud}, 1)   {self.noise} }}
        }}
        choose 1 {{ algorithm eager = "logic.py:Only"   algorithm lazy = "logic.py:Only" {{ pause 3 }} }}
        goal trip = visit(spots)
        metric time = trip.time
        metric score = a * b + count(team) {"" if self.is_static else "+ 0 * time / 1 s"}
        {"   ".join(required)}
        minimize {self.objective}
        """
        write(body, self._code, "200 s")

    def ranking_with(self, values):
        """As `rank` gives it after these thresholds have been edited, by their figures."""
        self.rewrite({name: [each.edited(values) for each in bounds] for name, bounds in self.requirements.items()})
        ranking = self.study.rank().to_json()
        self.rewrite(self.requirements)
        assert not ranking["stale"]
        return ranking

    @property
    def bounds(self):
        return [bound for bounds in self.requirements.values() for bound in bounds]
