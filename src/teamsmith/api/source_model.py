"""A study's link to its model, through which `rank` takes up edited thresholds without a new run."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamsmith.dsl.finding import bundled_folder, bundled_missions
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.explorer.store import Store
from teamsmith.model.criteria import Criteria
from teamsmith.model.describing import as_settings
from teamsmith.model.design import Design
from teamsmith.model.errors import InputError
from teamsmith.model.frozen import digest
from teamsmith.model.menu import Menu
from teamsmith.model.mission import Mission

_log = logging.getLogger("teamsmith")


def facts_about(mission: Mission, model: Path, overrides: Mapping[str, str], study: Path) -> dict[str, Any]:
    parameters = {each.name for each in mission.parameters}
    bundled = model.resolve().is_relative_to(bundled_folder())
    return {
        "mission": mission.name,
        "criteria": mission.criteria.model_dump(mode="json"),
        "menu": Menu.of(mission).model_dump(mode="json"),
        "settings": {name: value for name, value in overrides.items() if name not in parameters},
        "model": {
            "path": _way_to(model, bundled_folder() if bundled else study.resolve().parent),
            "bundled": bundled,
            "set": dict(overrides),
            "metrics": _metric_hashes(mission),
            "rest": _hash_of_the_rest(mission),
            "code": _hash_of_the_code(mission),
        },
    }


def name_of_model(model: Path, study: Path) -> str:
    """As a command in the study's folder would name it."""
    return model.stem if bundled_missions().get(model.stem) == model else _way_to(model, study.resolve().parent)


def _way_to(model: Path, start: Path) -> str:
    same_drive = model.resolve().anchor == start.anchor
    return os.path.relpath(model.resolve(), start) if same_drive else str(model.resolve())


def stored_criteria(store: Store) -> Criteria:
    return Criteria.model_validate(store.fact("criteria") or {"units": {}})


def current_criteria(store: Store, study: Path) -> tuple[Criteria, bool]:
    """The model's as it is now, if it is there and the runs measured all that these read; and if the runs are stale."""
    stored, facts = stored_criteria(store), store.fact("model")
    path = _model_path(facts, study) if facts else None
    if not path or not path.is_file():
        return stored, False
    try:
        mission = load_model(path, facts["set"]).mission
    except InputError:
        _log.warning(f"{path.name} has errors, so this ranks by the criteria as last explored.")
        return stored, True
    if mission.name != store.fact("mission"):
        return stored, False
    if not _metric_hashes(mission).items() <= facts["metrics"].items():
        _log.warning(f"{path.name} measures other things now, so this ranks as last explored. Explore it again.")
        return stored, True
    if stale := _has_changed(mission, facts):
        _log.warning(f"{path.name}, or code that it names, has changed since these runs. Explore it again.")
    if not mission.criteria.asks_the_same_as(stored):
        _log.info(f"Ranking by the requirements and objectives that are in {path.name} now.")
    return mission.criteria.model_copy(update={"units": stored.units | mission.criteria.units}), stale


def explored_model(store: Store, study: Path, design: Design | None = None) -> CheckedModel:
    """For more runs that can be set beside the stored ones. Only its thresholds may have been edited.

    The last search may have set a parameter to another value than the `design` has; the model is then given that.
    """
    if not (facts := store.fact("model")) or not (path := _model_path(facts, study)).is_file():
        raise InputError(f"this needs the model that {study} was made from{f', at {path}' if facts else ''}")
    mission = (model := load_model(path, facts["set"])).mission
    if _has_changed(mission, facts) or not _metric_hashes(mission).items() <= facts["metrics"].items():
        raise InputError(f"{path.name}, or code that it names, has changed since these runs. Explore it again first.")
    if design is None or design in model.space:
        return model
    own = (setting.split("=", 1) for setting in as_settings(design.parameters, mission.criteria.units))
    return load_model(path, facts["set"] | dict(own))


def _has_changed(mission: Mission, facts: Mapping[str, Any]) -> bool:
    return (facts["rest"], facts.get("code")) != (_hash_of_the_rest(mission), _hash_of_the_code(mission))


def _model_path(facts: Mapping[str, Any], study: Path) -> Path:
    return (bundled_folder() if facts["bundled"] else study.resolve().parent) / str(facts["path"])


def _hash_of_the_code(mission: Mission) -> str:
    from teamsmith.simulators.runtime.mission_code import MissionCode

    code = MissionCode(mission)
    return digest(code.version(), code.data_hashes)


def _metric_hashes(mission: Mission) -> dict[str, str]:
    return {metric.name: digest(metric.model_dump_json()) for metric in mission.metrics}


def _hash_of_the_rest(mission: Mission) -> str:
    return digest(mission.model_dump_json(exclude={"folder", "metrics", "criteria"}))
