"""The public view of a checked model."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from teamsmith.api.checking import as_seconds, check_number
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.dsl.readers.finding import find_model, is_bundled
from teamsmith.model import limits
from teamsmith.model.cases import cases, default_case
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design
from teamsmith.model.randomness import stream
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import Diagnostic, InputError, TeamsmithError

if TYPE_CHECKING:
    from teamsmith.api.fits import Fit
    from teamsmith.api.generating import Generated
    from teamsmith.api.study import Study
    from teamsmith.explorer.assessment import Assessment
    from teamsmith.model.run import Run
    from teamsmith.runtime.evaluator import MissionEvaluator

_log = logging.getLogger("teamsmith")
_SAMPLE_SEARCHED_FOR_AN_ID = 2_000


def load(
    model: str | os.PathLike[str],
    *,
    pick: str | Iterable[str] = (),
    set: Mapping[str, str | float | bool] | None = None,
) -> "Mission":
    """Read and check a model: a file, a folder, or the name of a bundled mission.

    `pick` keeps the designs with those members or algorithms. `set` fixes parameters and conditions and overrides
    constants, as in `{"reserve": "19 kJ"}`. Raises `ModelError` with every mistake in the model.
    """
    overrides = {
        name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in (set or {}).items()
    }
    return Mission(load_model(find_model(model), overrides), _names(pick), overrides)


def _names(given: str | Iterable[str]) -> list[str]:
    lists = [given] if isinstance(given, str) else given
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


class Mission:
    """A checked model, narrowed by what was picked and set. Get one from `load`."""

    def __init__(self, checked: CheckedModel, picks: list[str], overrides: Mapping[str, str]) -> None:
        self.name: str = checked.mission.name
        self.path: Path = checked.path
        self.warnings: tuple[Diagnostic, ...] = tuple(checked.warnings)
        """What `teamsmith check` would warn of."""
        self._checked = checked
        self._picks, self._overrides = picks, overrides
        self._space = DesignSpace(checked.space.encoding, picks) if picks else checked.space
        self._evaluators: dict[str, MissionEvaluator] = {}

    def __repr__(self) -> str:
        return f"<mission {self.name}: {self.design_count:,} designs>"

    @property
    def design_count(self) -> int:
        """The number of valid designs."""
        return self._space.size

    @property
    def configuration_count(self) -> int:
        """The number of valid designs if their algorithms are left out of account."""
        return self._space.configurations

    @property
    def exact(self) -> bool:
        """False if the counts are estimates."""
        return self._space.exact

    @property
    def continuous(self) -> tuple[str, ...]:
        """The parameters that can have any value in a range. The counts leave them out of account."""
        return tuple(each.name for each in self._space.continuous)

    @property
    def units(self) -> Mapping[str, str]:
        """The unit of each metric, parameter and condition."""
        return self._checked.mission.criteria.units

    def designs(self) -> Iterator[Design]:
        """All valid designs, one at a time."""
        return iter(self._space)

    def sample(self, count: int, *, seed: int = 0) -> list[Design]:
        """That many different designs, or all if there are fewer. Each team size is as likely as any other."""
        check_number("the size of a sample", count, 0, limits.LISTED_DESIGNS)
        return list(islice(self._space.shuffled(stream(seed, "search")), count))

    def design(self, id: str | None = None, *, study: str | os.PathLike[str] | None = None) -> Design:
        """The design whose id starts like this, or the default one.

        A large space is not searched. The id must be in that study, in one in this folder, or early in `sample`.
        """
        if not isinstance(id, str | None):
            raise InputError(f"a design is named by its id, not by a {type(id).__name__}. Did you mean its .design?")
        return self._space.default() if id is None else self._space.find(id, self._known_designs(id, study))

    def run(
        self,
        design: Design | str | None = None,
        *,
        seed: int = 0,
        simulator: str = "embedded",
        options: Mapping[str, object] | None = None,
        middleware: str | None = None,
        record: str | os.PathLike[str] | None = None,
        usage: bool = False,
        timeout: float | str | None = None,
    ) -> "Run":
        """Simulate one design under the default conditions. If the algorithm raises, the run's status says so.

        `middleware` runs the algorithm in a process of its own: "stdio", "activemq" or "stomp://HOST:PORT".
        `record` is a folder for the run's recording. With `usage`, the run notes its time and memory.
        With a `timeout`, which may be infinite, the model's code runs in a worker and not in this process.
        """
        from teamsmith.api.evaluators import SimulatorSetup, make_evaluator, run_apart

        check_number("the seed", seed, 0, limits.SEED)
        design = self._own_design(design)
        setup = SimulatorSetup(simulator, options or None, middleware, record)
        is_plain = setup == SimulatorSetup(simulator)
        evaluator = self._evaluator(simulator) if is_plain else make_evaluator(self._checked.mission, setup)
        conditions = default_case(self._checked.mission, design)
        evaluator.check_reach([design])
        if timeout is not None:
            return run_apart(evaluator, design, conditions, seed, as_seconds("the timeout", timeout), usage=usage)
        evaluator.check_code(design)  # before the wait for the simulator
        with closing(evaluator):
            evaluator.warm_up(_log.warning)
            return evaluator.run(design, conditions, seed, usage=usage)

    def rescore(self, recording: str | os.PathLike[str]) -> "Run":
        """A recorded run, with the metrics that this model has now. Nothing is simulated."""
        from teamsmith.programs.worker import call_apart
        from teamsmith.runtime.observers.rescoring import rescore

        run, has_same_scenario = call_apart(partial(rescore, self._checked.mission, Path(recording)))
        if not has_same_scenario:
            _log.warning(
                "The model or a --set value has changed since this run. "
                "Results are the recorded ones; formulas, and the costs and constants in them, are the model's."
            )
        return run

    def judge(self, runs: Sequence["Run"]) -> "Assessment":
        """Judge one design's runs. The result has their `verdict`, and whether the design `passes_so_far`.

        The design is met only if the runs cover every case, with enough seeds.
        """
        from teamsmith.explorer.assessment import assess
        from teamsmith.explorer.judging import Judge
        from teamsmith.explorer.trial import Trial
        from teamsmith.explorer.verdicts import Terms

        if len({run.design for run in runs}) != 1:
            raise InputError("judge() takes one or more runs of a single design")
        design, mission = runs[0].design, self._checked.mission
        trials = [Trial.of(dict(run), run.final) for run in runs]
        covered = {trial.case for trial in trials}
        all_cases = all(tuple(case.items()) in covered for case in cases(mission, design))
        return assess(Judge(mission.criteria), design, trials, Terms(all_cases=all_cases))

    def explore(
        self,
        study: str | os.PathLike[str] | None = None,
        *,
        strategy: str = "auto",
        budget: int | None = None,
        time: float | str | None = None,
        repeats: int = 1,
        final_repeats: int | None = None,
        seed: int = 0,
        workers: int | None = None,
        scheduler: str | None = None,
        batch: int = 1,
        timeout: float | str | None = None,
        simulator: str = "embedded",
        options: Mapping[str, object] | None = None,
        middleware: str | None = None,
        record: str | os.PathLike[str] | None = None,
        anneal: Mapping[str, float] | None = None,
        progress: Callable[[int, int], None] | None = None,
        force: bool = False,
    ) -> "Study":
        """Search the designs and store the runs, by default in NAME.study. Stored runs are reused.

        `budget` counts designs. `time` limits the search and `timeout` each run, in seconds or as in "10min".
        `final_repeats` is the most seeds that settling adds to a design, and the fresh ones that the best gets.
        `anneal` may set `temperature`, `cooling` and `neighbourhood`. `progress` is told the runs done and planned.
        `options` are the simulator's own. `middleware` and `record` are as for `run`.
        `scheduler` is the address of a Dask scheduler, whose workers then simulate in place of local `workers`.
        `force` takes up a study whose model is no longer where it was, and differs from this one.
        """
        from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
        from teamsmith.api.exploring import Exploration
        from teamsmith.api.search_request import SearchRequest
        from teamsmith.api.simulating import Machines
        from teamsmith.api.source_model import refuse_another_model
        from teamsmith.api.study import Study, no_progress

        request = SearchRequest(strategy, budget, time, repeats, final_repeats, seed, batch, anneal or {})
        plan = request.plan(self._space)
        path = Path(study or (f"{self.name}.study" if simulator == "embedded" else f"{self.name}-{simulator}.study"))
        refuse_another_model(self._checked, path, force=force)
        setup = SimulatorSetup(simulator, options, middleware, record)
        exploration = Exploration(
            model=self._checked,
            space=self._space,
            picks=self._picks,
            overrides=self._overrides,
            evaluator=make_evaluator(self._checked.mission, setup),
            machines=Machines(timeout, workers, scheduler),
            progress=progress or no_progress,
        )
        exploration.carry_out(path, plan, setup)
        return Study(path, exploration.includes, settled=final_repeats != 0)

    def fit(
        self,
        log: str | os.PathLike[str],
        free: str | Iterable[str],
        *,
        repeats: int | None = None,
        workers: int | None = None,
        timeout: float | str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Fit":
        """Fit the `free` constants to the runs in a CSV file, with the default design. The model is left as it is.

        A column named for a constant, parameter or condition sets it, and one named for a metric was measured.
        `repeats` counts the seeds for each row, if chance plays a part.

        The result prints as the command does. It has `constants`, each with a `value` and an `interval`, and `lines`,
        `plot(metric)`, `save(file)` and `to_json()`.
        """
        from teamsmith.api.fitting import fit
        from teamsmith.api.simulating import Machines
        from teamsmith.api.study import no_progress

        given = self._checked, self._picks, self._overrides, Path(log), _names(free)
        return fit(*given, Machines(timeout, workers), repeats, progress or no_progress)

    def generate(
        self,
        target: str,
        folder: str | os.PathLike[str] | None = None,
        *,
        design: Design | str | None = None,
        seed: int = 0,
        templates: str | os.PathLike[str] | None = None,
        force: bool = False,
    ) -> "Generated":
        """Write a target's files, by default beside the model. A simulator's target runs the model's layouts.

        "geojson" and "qgc" simulate the design with that seed, which runs its algorithm too.
        `templates` is a folder of the user's own. `force` replaces edited files, unless the model reads them.

        The result has the `files`, and the `omissions` that the target cannot express.
        """
        from teamsmith.api.generating import BESIDE_THE_MODEL, Generated, target_output
        from teamsmith.api.source_model import files_of
        from teamsmith.codegen.rendering import Templates
        from teamsmith.codegen.writing import remove_superseded, write_unless_edited
        from teamsmith.runtime.hosting.mission_code import MissionCode

        own = Templates(Path(templates) if templates else None)
        output = target_output(target, self._space, self._own_design(design), seed, own)
        if folder is None:
            home = Path("generated") if is_bundled(self.path) else self.path.parent
            folder = home if target in BESIDE_THE_MODEL else home / target
        inputs = files_of(self._checked, MissionCode(self._checked.mission))
        outcomes = write_unless_edited(output.files, Path(folder), inputs, force=force)
        return Generated(outcomes | remove_superseded(output, Path(folder)), output.omissions)

    def _own_design(self, design: Design | str | None) -> Design:
        if not isinstance(design, Design):
            return self.design(design)
        if design not in self._space:
            raise InputError(f"design {design.id} is not one of this mission's")
        return design

    def _known_designs(self, id_start: str, study: str | os.PathLike[str] | None) -> Iterator[Design]:
        from teamsmith.explorer.store import read_store

        def stored_in(path: Path) -> list[Design]:
            with read_store(path) as store:
                return store.designs(id_start.lower())

        if study:
            yield from stored_in(Path(study))
        for path in () if study else sorted(Path().glob("*.study")):
            with suppress(TeamsmithError):
                yield from stored_in(path)
        yield from islice(self._space.shuffled(stream(0, "search")), _SAMPLE_SEARCHED_FOR_AN_ID)

    def _evaluator(self, simulator: str) -> "MissionEvaluator":
        """It is kept for the next run."""
        from teamsmith.api.evaluators import SimulatorSetup, make_evaluator

        if simulator not in self._evaluators or self._evaluators[simulator].is_outdated():
            self._evaluators[simulator] = make_evaluator(self._checked.mission, SimulatorSetup(simulator))
        return self._evaluators[simulator]


def shown_units(mission: Mission) -> Mapping[str, str]:
    """For the command line: parameters and conditions have the units that the model gives them."""
    return mission._checked.mission.criteria.shown_units


def criteria_of(mission: Mission) -> Criteria:
    return mission._checked.mission.criteria


def case_count(mission: Mission, design: Design) -> int:
    """For the command line: the combinations of conditions and victims that the design must meet."""
    return len(cases(mission._checked.mission, design))
