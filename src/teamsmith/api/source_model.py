"""A study's link to its model. Through it `rank` takes up edited thresholds, and sees whether its runs are stale."""

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from teamsmith.api import format_1
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.dsl.readers.finding import bundled_folder, bundled_missions, is_bundled
from teamsmith.explorer.database import is_blank
from teamsmith.explorer.store import CRITERIA, MISSION, Fact, Inputs, Store, read_store
from teamsmith.model.criteria import Criteria, Metric
from teamsmith.model.describing import as_settings
from teamsmith.model.design import Design
from teamsmith.model.frozen import Frozen
from teamsmith.model.mission import Mission
from teamsmith.model.run import RESULTS_VERSION
from teamsmith.model.secrets import MASK, passwords_in
from teamsmith.runtime import identity
from teamsmith.runtime.hosting.mission_code import MissionCode
from teamsmith.runtime.hosting.mission_files import named_files
from teamsmith.support.errors import InputError, listed
from teamsmith.support.files import way_to
from teamsmith.usercode.hashing import ABSENT, hash_of_file

_log = logging.getLogger("teamsmith")


class _Form(NamedTuple):
    mission: Callable[[Mission], str]
    metric: Callable[[Metric], str]
    code: Callable[[Mission, MissionCode], dict[str, str]]


_FORMS = {
    1: _Form(format_1.mission_hash, format_1.metric_hash, format_1.code_hashes),
    identity.FORM: _Form(
        lambda mission: identity.MissionHashes(mission).whole(), identity.metric_hash, lambda _, code: code.hashes()
    ),
}


class ModelLink(Frozen):
    """Where the model lies, and its hashes as it was last explored. A study that has not begun has an empty one."""

    path: str = ""  # from the study's folder, or from that of the bundled missions
    bundled: bool = False
    set: dict[str, str] = {}  # noqa: RUF012
    files: tuple[str, ...] = ()  # the files and folders that it names, from its own folder
    form: int = identity.FORM  # of the hashes
    rest: str = ""  # all but its metrics and criteria
    metrics: dict[str, str] = {}  # noqa: RUF012
    code: dict[str, str] = {}  # noqa: RUF012 - and data, by the model's names for them

    @classmethod
    def to(cls, model: CheckedModel, code: MissionCode, overrides: Mapping[str, str], study: Path) -> "ModelLink":
        mission, path, form = model.mission, model.path.resolve(), _FORMS[identity.FORM]
        bundled = is_bundled(path)
        return cls(
            path=way_to(path, bundled_folder() if bundled else study.resolve().parent),
            bundled=bundled,
            set=dict(overrides),
            files=tuple(sorted(way_to(file, mission.folder) for file in files_of(model, code))),
            rest=form.mission(mission),
            metrics={metric.name: form.metric(metric) for metric in mission.metrics},
            code=form.code(mission, code),
        )

    def file(self, study: Path) -> Path:
        return (bundled_folder() if self.bundled else study.resolve().parent) / self.path

    def load(self, study: Path, overrides: Mapping[str, str] | None = None) -> CheckedModel:
        return load_model(self.file(study), overrides or self.set)

    def has_measured(self, mission: Mission) -> bool:
        return all(self.metrics.get(metric.name) == _FORMS[self.form].metric(metric) for metric in mission.metrics)

    def is_to(self, mission: Mission) -> bool:
        """Whether all but the metrics, the criteria and the code are as they were."""
        return _FORMS[self.form].mission(mission) == self.rest

    def changes(self, mission: Mission) -> list[str]:
        """The names of the files that differ."""
        if not self.is_to(mission):
            reads_others = sum(not name.endswith(".py") for name in self.files) > 1
            return [Path(self.path).name + (", or a file that it reads," if reads_others else "")]
        code = _FORMS[self.form].code(mission, MissionCode(mission))
        edited = [name for name in sorted({*self.code, *code}) if code.get(name) != self.code.get(name)]
        files = (name.rpartition(":")[0] if ".py:" in name else name or "code that the model names" for name in edited)
        return list(dict.fromkeys(files))


MODEL = Fact("model", ModelLink)


class Currency(NamedTuple):
    """How a study stands to its model."""

    criteria: Criteria  # to rank by
    stale: bool = False
    notice: str = ""


def name_of_model(model: Path, study: Path) -> str:
    """As a command in the study's folder would name it."""
    is_bundled = bundled_missions().get(model.stem) == model
    return model.stem if is_bundled else way_to(model.resolve(), study.resolve().parent)


def currency(store: Store, study: Path) -> Currency:
    """With the model's criteria as they are now, if it is there and the runs measured all that these read."""
    found = _against_the_model(store, study)
    if older := why_not_comparable(store):
        return found._replace(stale=True, notice=f"{older}. Explore it again.")
    return found


def _against_the_model(store: Store, study: Path) -> Currency:
    stored, link = store[CRITERIA], store[MODEL]
    if not link.path:
        return Currency(stored)
    path, as_explored = link.file(study), "so this ranks by the criteria as last explored"
    try:
        mission = link.load(study).mission if path.is_file() else None
    except InputError:
        return Currency(stored, True, f"{path.name} has errors, {as_explored}.")
    if mission is None:
        texts = "; ".join(each.text for each in stored.requirements)
        notice = f"teamsmith cannot find the model at {link.path}, {as_explored}{f' ({texts})' if texts else ''}"
        return Currency(stored, False, f"{notice}, and cannot tell whether the runs are stale.")
    if mission.name != store[MISSION]:
        return Currency(stored, True, f"{path.name} holds another mission now, {as_explored}.")
    if not link.has_measured(mission):
        return Currency(stored, True, f"{path.name} measures other things now, {as_explored}. Explore it again.")
    if not mission.criteria.asks_the_same_as(stored):
        _log.info(f"Ranking by the requirements and objectives that are in {path.name} now.")
    criteria = mission.criteria.model_copy(update={"units": stored.units | mission.criteria.units})
    changed = _what_has_changed(store, link, mission)
    return Currency(criteria, bool(changed), changed and f"{changed}. Explore it again.")


def why_not_comparable(store: Store) -> str:
    """Empty if new runs may be set beside the stored ones."""
    if (run := store.first_run()) is None or run.results_version == RESULTS_VERSION:
        return ""
    age = "an older" if run.results_version < RESULTS_VERSION else "a newer"
    return f"These runs are from {age} results version of teamsmith: {run.results_version}, not {RESULTS_VERSION}"


def _what_has_changed(store: Store, link: ModelLink, mission: Mission) -> str:
    read = (name for inputs in store.inputs(in_use=True).values() for name in _edited(inputs, mission.folder))
    names = list(dict.fromkeys((*read, *link.changes(mission))))
    return f"{listed(names, 4)} {'has' if len(names) == 1 else 'have'} changed since these runs" if names else ""


def outdated_inputs(store: Store, folder: Path) -> set[int]:
    return {id for id, inputs in store.inputs().items() if any(_edited(inputs, folder))}


def _edited(inputs: Inputs, folder: Path) -> Iterable[str]:
    return (name for name, hash in inputs.items() if hash_of_file(folder / name) != hash)


def explored_model(store: Store, study: Path, design: Design | None = None) -> CheckedModel:
    """For more runs that can be set beside the stored ones. Only its thresholds may have been edited.

    The last search may have set a parameter to another value than the `design` has; the model is then given that.
    """
    link = store[MODEL]
    if not link.file(study).is_file():
        raise InputError(f"this needs the model that {study} was made from{link.path and f', at {link.file(study)}'}")
    mission = (model := link.load(study)).mission
    if not link.has_measured(mission):
        raise InputError(f"{model.path.name} has changed since these runs. Explore it again first.")
    if changed := _what_has_changed(store, link, mission):
        raise InputError(f"{changed}. Explore it again first.")
    if design is None or design in model.space:
        return model
    own = (setting.split("=", 1) for setting in as_settings(design.parameters, mission.criteria.units))
    return link.load(study, link.set | dict(own))


def lost_password(store: Store) -> str:
    """Empty unless the model cannot be run as it was explored."""
    names = [name for name, value in store[MODEL].set.items() if MASK in passwords_in(value)]
    return f"a study does not keep the password that --set gave to {listed(names)}" if names else ""


def refuse_another_model(model: CheckedModel, study: Path, *, force: bool) -> None:
    if not is_blank(study):
        with read_store(study) as store:
            _check_ownership(store, study, model, force)


def _check_ownership(store: Store, study: Path, model: CheckedModel, force: bool) -> None:
    link, name, other = store[MODEL], model.mission.name, store[MISSION]
    if other not in ("", name):
        raise InputError(f"{study} is a study of the mission '{other}', not '{name}'. Name another with --study.")
    if not store.ids_in_order() or ((own := link.file(study)).is_file() and own.samefile(model.path)):
        return
    if own.is_file():
        raise InputError(f"{study} is a study of another model, {link.path}. Name another with --study.")
    if not (force or link.is_to(model.mission)):
        raise InputError(
            f"{study} is a study of another model, which was at {link.path}. Name another with --study. "
            f"If that model has become {model.path}, give --force."
        )


def input_files(store: Store, study: Path) -> set[Path]:
    """The files and folders that the model reads, or that it read when it was explored."""
    link = store[MODEL]
    read = (name for inputs in store.inputs().values() for name, hash in inputs.items() if hash != ABSENT)
    files = {link.file(study).parent / name for name in (*link.files, *read)}
    with suppress(InputError):
        model = load_model(link.file(study), link.set)
        files |= files_of(model, MissionCode(model.mission))
    return files


def files_of(model: CheckedModel, code: MissionCode) -> set[Path]:
    return {path.resolve() for path in model.files} | named_files(model.mission, code)
