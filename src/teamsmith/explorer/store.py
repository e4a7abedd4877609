"""A study's records: every run, and the facts that it takes to rank them."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from teamsmith.explorer import database
from teamsmith.explorer.jobs import Job, Record
from teamsmith.explorer.schema import CONFIRMING, IN_USE, RANKED, RETRIED, SUPERSEDED, VARIED
from teamsmith.explorer.trial import Trial
from teamsmith.model.choice_tree import ChoiceTree
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design
from teamsmith.model.frozen import digest
from teamsmith.model.purchase import PriceList
from teamsmith.model.run import RESULTS_VERSION, Run
from teamsmith.model.secrets import masked
from teamsmith.model.trace import LAYOUT, StoredTrace
from teamsmith.model.values import Scalar

Value = TypeVar("Value")
Inputs: TypeAlias = dict[str, str]  # the hashes of files that a run has read, by the ways from the model's folder
Includes: TypeAlias = Callable[[Design], bool]  # whether a design has what was picked and set

_WITH_DESIGNS = "runs JOIN designs ON design = id"
_ONE_RUN = f"identity = ? AND simulator = ? AND seed = ? AND {IN_USE}"


class Fact(Generic[Value]):
    """A row of the table `facts`, with its type and what it is before it has been stored."""

    def __init__(self, name: str, kind: type[Value], usual: Callable[[], Value] | None = None) -> None:
        self.name, self._kind, self.usual = name, kind, usual or kind

    @cached_property
    def adapter(self) -> TypeAdapter[Value]:
        return TypeAdapter(self._kind)


MISSION = Fact("mission", str)
CRITERIA = Fact("criteria", Criteria, lambda: Criteria(units={}))
CHOICE_TREE = Fact("menu", ChoiceTree)
PRICE_LISTS = Fact("price_lists", list[PriceList])  # the first that holds for a design is its own
SETTINGS = Fact("settings", dict[str, str])  # what `--set` has changed in the model
_VERSION = Fact("version", str)  # of all that the standings were worked out from
_HALF_DONE = Fact("half_done", list[tuple[str, int]])


class Store:
    """Runs are never deleted. Those that no longer match the model are kept, but not ranked."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def __getitem__(self, fact: Fact[Value]) -> Value:
        row = self._connection.execute("SELECT value FROM facts WHERE name = ?", (fact.name,)).fetchone()
        return _typed(fact.adapter.validate_json, row[0]) if row else fact.usual()

    def __setitem__(self, fact: Fact[Value], value: Value) -> None:
        with self.transaction():
            text = masked(fact.adapter.dump_json(value).decode())
            self._connection.execute("REPLACE INTO facts VALUES (?, ?)", (fact.name, text))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside is stored, or none of it."""
        if self._connection.in_transaction:
            yield
            return
        with self._connection:
            self._connection.execute("BEGIN")
            yield

    def take_on(
        self,
        version: str,
        simulator: str,
        is_current: Callable[[Design, dict[str, Scalar], str], bool],
        outdated: set[int],
        case_count: Callable[[Design], int],
    ) -> int:
        """Sets each run's standing by the model as it is now. Returns the number of runs that this takes out of use."""
        version = digest(version, sorted(outdated))
        if self[_VERSION] == version and outdated.isdisjoint(self.inputs(in_use=True)):
            return 0
        query = (
            f"SELECT identity, simulator, inputs, standing, confirms, choices, result, group_concat(number) "
            f"FROM {_WITH_DESIGNS} WHERE standing NOT IN ({RETRIED}, {VARIED}) GROUP BY 1, 2, 3, 4, 5"
        )
        groups = self._connection.execute(query)
        changes = []
        for identity, own_simulator, inputs, before, confirms, choices, result, numbers in groups:
            run, after = from_json(result), RANKED if own_simulator == simulator else CONFIRMING
            is_comparable = inputs not in outdated and run["results_version"] == RESULTS_VERSION
            fits = is_comparable and (after == RANKED or confirms)
            if not (fits and is_current(Design.model_validate_json(choices), run["conditions"], identity)):
                after = SUPERSEDED
            changes += [(after, int(number), before) for number in numbers.split(",")] if after != before else []
        with self.transaction():
            update = "UPDATE OR IGNORE runs SET standing = ? WHERE number = ?"  # of two that fit, one is enough
            self._connection.executemany(update, (change[:2] for change in sorted(changes)))
            self._half_done = set(self._lacking_a_case(case_count))
            self[_HALF_DONE], self[_VERSION] = sorted(self._half_done), version
        return sum(after == SUPERSEDED or before == RANKED for after, _, before in changes)

    def _lacking_a_case(self, case_count: Callable[[Design], int]) -> Iterator[tuple[str, int]]:
        """As when the model has gained a condition's value, or a victim."""
        query = (
            f"SELECT design, choices, seed, count(*) FROM {_WITH_DESIGNS} WHERE standing = {RANKED} "
            "GROUP BY design, seed ORDER BY design"
        )
        for (id, choices), rows in groupby(self._connection.execute(query), key=itemgetter(0, 1)):
            expected = case_count(Design.model_validate_json(choices))
            yield from ((id, seed) for _, _, seed, count in rows if count < expected)

    def inputs(self, *, in_use: bool = False) -> dict[int, Inputs]:
        """Each set of files that some runs have read, by its id."""
        only = f" AND id IN (SELECT inputs FROM runs WHERE {IN_USE})" if in_use else ""
        adapter = TypeAdapter(Inputs)
        rows = self._connection.execute(f"SELECT id, files FROM inputs WHERE files != '{{}}'{only}")
        return {id: _typed(adapter.validate_json, files) for id, files in rows}

    def first_run(self) -> Run | None:
        """All that are ranked share its simulator and its results version."""
        return next(self.runs(), None)

    def ranked_design_count(self) -> int:
        query = f"SELECT count(DISTINCT design) FROM runs WHERE standing = {RANKED}"
        return int(self._connection.execute(query).fetchone()[0])

    def finalists(self) -> set[str]:
        query = f"SELECT DISTINCT design FROM runs WHERE standing = {RANKED} AND final"
        return {id for (id,) in self._connection.execute(query)}

    def find(self, identity: str, simulator: str, seed: int) -> dict[str, Any] | None:
        query = f"SELECT result FROM runs WHERE {_ONE_RUN}"
        row = self._connection.execute(query, (identity, simulator, seed)).fetchone()
        return from_json(row[0]) if row else None

    def varied_run(self, identity: str, simulator: str, job: Job) -> Run | None:
        query = "SELECT result FROM runs WHERE design = ? AND seed = ? AND identity = ? AND simulator = ?"
        row = self._connection.execute(query, (*job.key, identity, simulator)).fetchone()
        return _typed(lambda result: Run(**from_json(result), design=job.design), row[0]) if row else None

    def has_runs_on(self, simulator: str) -> bool:
        query = f"SELECT 1 FROM runs WHERE standing = {RANKED} AND simulator = ?"
        return bool(self._connection.execute(query, (simulator,)).fetchone())

    def add(
        self,
        runs: Sequence[tuple[str, Job, Record]],
        simulator: str,
        *,
        final: bool,
        standing: int = RANKED,
        up_next: Job | None = None,
    ) -> None:
        """`up_next` is the job after these. If it has the last one's design and seed, that seed is not ranked yet."""
        designs, seeds = {job.design.id: job.design for _, job, _ in runs}, {job.key for _, job, _ in runs}
        before = self._half_done
        half_done = (before - seeds) | (seeds & {up_next.key} if up_next else set())
        with self.transaction():
            if half_done != before and standing == RANKED:
                self[_HALF_DONE], self._half_done = sorted(half_done), half_done
            self._connection.executemany(
                "INSERT OR IGNORE INTO designs VALUES (?, ?)",
                [(id, design.model_dump_json()) for id, design in designs.items()],
            )
            ids = {inputs: self._id_of(inputs) for inputs in dict.fromkeys(record.inputs for _, _, record in runs)}
            for identity, job, record in runs:
                key, inputs = (identity, simulator, job.seed), ids[record.inputs]
                row = *key, inputs, job.design.id, standing, standing == CONFIRMING, final, record.result, record.log
                insert = "INSERT OR IGNORE INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                if not self._connection.execute(insert, row).rowcount:
                    self._retry(key, inputs, record)

    def _retry(self, key: tuple[str, str, int], inputs: int, record: Record) -> None:
        """The new attempt takes the failed one's place in the order. That one is kept, unless it ended the same way."""
        execute = self._connection.execute
        number, result = execute(f"SELECT number, result FROM runs WHERE {_ONE_RUN}", key).fetchone()
        old, new = from_json(result), from_json(record.result)
        if old["error"] != new["error"]:
            execute(
                f"INSERT INTO runs SELECT NULL, identity, simulator, seed, inputs, design, {RETRIED}, confirms, final, "
                "result, log FROM runs WHERE number = ?",
                (number,),
            )
            execute("DELETE FROM traces WHERE run = ?", (number,))
        new["earlier_error"] = old["error"] if old["status"] == "failed" else old.get("earlier_error")
        update = "UPDATE runs SET inputs = ?, result = ?, log = ? WHERE number = ?"
        execute(update, (inputs, json.dumps(new), record.log, number))

    def _id_of(self, inputs: str) -> int:
        self._connection.execute("INSERT OR IGNORE INTO inputs VALUES (NULL, ?)", (inputs,))
        return int(self._connection.execute("SELECT id FROM inputs WHERE files = ?", (inputs,)).fetchone()[0])

    def confirm_with(self, identities: Iterable[str], simulator: str, outdated: set[int]) -> None:
        """Takes up the runs that an earlier search on that simulator has left."""
        query = f"SELECT number, identity, inputs FROM runs WHERE simulator = ? AND standing = {SUPERSEDED}"
        wanted, rows = set(identities), self._connection.execute(query, (simulator,)).fetchall()
        with self.transaction():
            self._connection.executemany(
                f"UPDATE OR IGNORE runs SET standing = {CONFIRMING}, confirms = 1 WHERE number = ?",
                ((number,) for number, identity, inputs in rows if identity in wanted and inputs not in outdated),
            )

    def trace(self, design: Design) -> StoredTrace | None:
        """The last that was stored of its ranked runs."""
        query = f"SELECT trace FROM runs JOIN traces ON run = number WHERE design = ? AND standing = {RANKED}"
        rows = self._connection.execute(query, (design.id,)).fetchall()
        trace = _typed(StoredTrace.model_validate_json, rows[-1][0]) if rows else None
        return trace if trace and trace.layout == LAYOUT else None

    def add_trace(self, identity: str, simulator: str, trace: StoredTrace) -> None:
        """In place of the design's earlier one, since any run can be traced again."""
        with self.transaction():
            own = f"SELECT number FROM runs WHERE design = ? AND standing = {RANKED}"
            self._connection.execute(f"DELETE FROM traces WHERE run IN ({own})", (trace.run.design.id,))
            values = masked(trace.model_dump_json()), identity, simulator, trace.run.seed
            self._connection.execute(f"REPLACE INTO traces SELECT number, ? FROM runs WHERE {_ONE_RUN}", values)

    def runs(self, standing: int = RANKED, design: str | None = None) -> Iterator[Run]:
        """In the order in which the search asked for them."""
        only, values = (" AND design = ?", (standing, design)) if design else ("", (standing,))
        query = f"SELECT choices, result, final, log FROM {_WITH_DESIGNS} WHERE standing = ?{only} ORDER BY number"
        for row in self._connection.execute(query, values):
            yield _typed(_run, *row)

    def designs(self, id_start: str) -> list[Design]:
        query = "SELECT choices FROM designs WHERE id BETWEEN ? AND ?"
        rows = self._connection.execute(query, (id_start, f"{id_start}~"))
        return [Design.model_validate_json(choices) for (choices,) in rows]

    def ids_in_order(self) -> list[str]:
        """Of the designs, as the search first came to them."""
        return [id for (id,) in self._connection.execute("SELECT id FROM designs ORDER BY rowid")]

    def trials_by_design(
        self, includes: Includes | None = None
    ) -> Iterator[tuple[str, dict[str, Scalar], list[Trial]]]:
        """Each design's id and parameters, with its current runs."""
        query = (
            f"SELECT design, choices, final, result, seed FROM {_WITH_DESIGNS} WHERE standing = {RANKED} "
            "ORDER BY design, seed, number"
        )
        half_done = self._half_done
        whole = (row for row in self._connection.execute(query) if (row[0], row[4]) not in half_done)
        for (id, choices), rows in groupby(whole, key=itemgetter(0, 1)):
            if includes is None or includes(Design.model_validate_json(choices)):
                yield id, from_json(choices)["parameters"], [Trial.of(from_json(row[3]), row[2]) for row in rows]

    def fetch(self, ids: Iterable[str]) -> Iterator[tuple[Design, list[Trial]]]:
        query = f"SELECT result, final, seed FROM runs WHERE standing = {RANKED} AND design = ? ORDER BY seed, number"
        half_done = self._half_done
        for id in ids:
            rows = (row for row in self._connection.execute(query, (id,)) if (id, row[2]) not in half_done)
            yield self.designs(id)[0], [Trial.of(from_json(result), bool(final)) for result, final, _ in rows]

    @cached_property
    def _half_done(self) -> set[tuple[str, int]]:
        """Designs and seeds that have run under only some conditions, which may be the easy ones."""
        return set(self[_HALF_DONE])


def _run(choices: str, result: str, final: bool, log: str) -> Run:
    return Run(**from_json(result), design=Design.model_validate_json(choices), final=final, log=from_json(log))


@contextmanager
def read_store(path: Path) -> Iterator[Store]:
    with database.reading(path) as connection:
        yield Store(connection)


@contextmanager
def write_store(path: Path) -> Iterator[Store]:
    with database.writing(path) as connection:
        yield Store(connection)


def _typed(read: Callable[..., Value], *stored: Any) -> Value:
    """A record that does not have its type is damage like any other."""
    try:
        return read(*stored)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (error.title, *first["loc"][:4])))
        raise sqlite3.DatabaseError(f"at '{place}', {first['msg'].lower()}") from error
