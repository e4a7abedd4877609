"""What is true of a random study, worked out from its exported runs."""

import re
from collections import defaultdict
from statistics import fmean


class Facts:
    """`design`, `requirement` and `run` are what the sentences before have been about."""

    def __init__(self, drawn):
        self.drawn, self.ranking, self.runs = drawn, drawn.study.rank().to_json(), defaultdict(list)
        self.entries = {entry["design"]: entry for entry in self.ranking["ranking"]}
        for run in drawn.study.runs():
            self.runs[run.design.id].append(run.to_json())
        self.sound = [id for id, runs in self.runs.items() if all(run["status"] == "ok" for run in runs)]
        self.shared_seeds = set.intersection(
            *({r["seed"] for r in own if not r["final"]} for own in self.runs.values())
        )
        self.design = self.requirement = self.run = self.scope = None

    def count(self, verdict):
        return sum(entry["verdict"] == verdict for entry in self.entries.values())

    def size(self, id):
        return len(self.entries[id]["selected"])

    def cost(self, id):
        values = self.entries[id]["parameters"]
        return self.size(id) * (self.drawn.price * values["a"] + 7.25 * values["b"])

    def described(self, id):
        entry = self.entries[id]
        return f"{entry['algorithm']}: {self.size(id)}*cart a={entry['parameters']['a']} b={entry['parameters']['b']}"

    def missed(self, runs):
        return [name for name, bounds in self.drawn.requirements.items() if not all(b.holds(runs) for b in bounds)]

    def passes(self, id):
        return id in self.sound and not self.missed(self.runs[id])

    def bound(self, figure):
        return next(each for each in self.drawn.bounds if each.figure == figure)

    def seeds(self, id):
        return {run["seed"] for run in self.runs[id]}

    def mean(self, id, name, seeds):
        return (
            self.cost(id) if name == "cost" else fmean(r["metrics"][name] for r in self.runs[id] if r["seed"] in seeds)
        )

    def has(self, id, traits):
        def holds(trait):
            if match := re.fullmatch(r"(a|b) (.) (\d)", trait):
                own, other = self.entries[id]["parameters"][match[1]], int(match[3])
                return {"=": own == other, "≥": own >= other, "<": own < other}[match[2]]
            if match := re.fullmatch(r"(at least |fewer than |)(\d) carts?", trait):
                own, other = self.size(id), int(match[2])
                return {"": own == other, "at least ": own >= other, "fewer than ": own < other}[match[1]]
            return self.entries[id]["algorithm"] == re.fullmatch(r"(?:algorithm )?(eager|lazy)", trait)[1]

        return all(map(holds, traits.split(" and "))) if traits else True

    def within(self, algorithm, among):
        return [id for id in self.scope if self.has(id, algorithm) and self.has(id, among)]

    def succeeds(self, id):
        return id in self.sound and self.requirement not in self.missed(self.runs[id])

    def pairs(self, ids, before, after):
        """That differ in nothing else."""

        def rest(id):
            entry = self.entries[id]
            own = {"cart": self.size(id), **entry["parameters"]}
            return entry["algorithm"], *(
                v for name, v in own.items() if name != ("cart" if "cart" in after else after[0])
            )

        earlier = {rest(id): id for id in ids if self.has(id, before)}
        return [(earlier[rest(id)], id) for id in ids if self.has(id, after) and rest(id) in earlier]
