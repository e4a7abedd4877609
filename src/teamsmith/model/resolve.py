"""Settles a mission's choices: from a design and conditions to a scenario."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from pydantic import BaseModel

from teamsmith.model import limits
from teamsmith.model.design import Design, kind_of
from teamsmith.model.expressions import Constant, Expression, Reference, evaluate
from teamsmith.model.faults import Effect, EffectPlan, Fault, FaultPlan
from teamsmith.model.hardware import Component, Computer, Robot, flow_kind
from teamsmith.model.mission import SETTLED_TYPES, Element, GoalPlan, Mission
from teamsmith.model.properties import slots
from teamsmith.model.scenario import Clock, Goal, NamedCode, OnboardCode, Scenario
from teamsmith.model.values import Scalar
from teamsmith.model.world import Plots, Site, World
from teamsmith.support.errors import InputError

VICTIM_SEPARATOR = "+"
_KEPT_ROBOTS, _KEPT_ELEMENTS = 50_000, 20_000  # the latter in all of the scenarios that are kept
_NAME = attrgetter("name")


class Choices:
    """What expressions can read before a run."""

    def __init__(self, design: Design, conditions: Mapping[str, Scalar]) -> None:
        self.chosen = {"", design.algorithm, *design.selected}
        self.values = {**design.parameters, **conditions}

    def __call__(self, reference: Reference) -> Any:
        return reference.name in self.chosen if reference.source == "chosen" else self.values[reference.name]

    def settle(self, expressions: Mapping[str, Expression]) -> dict[str, Any]:
        return {name: evaluate(expression, self) for name, expression in expressions.items()}


class Resolver:
    """Builds scenarios, once for all seeds. Elements that are the same in every design are built once for all."""

    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self._faults = [_in_own_order(plan) for plan in mission.faults]
        self._offering_batteries = {battery.owner for battery in mission.of_kind("battery")}
        self._unchanging: dict[str, Any] = {}
        self._unchanging_robots: dict[tuple[str, ...], Robot] = {}  # by their own paths and their parts'
        self._recent = lru_cache(maxsize=1 + _KEPT_ELEMENTS // (50 + len(mission.elements)), typed=True)(self._resolve)

    def scenario(self, design: Design, conditions: Mapping[str, Scalar]) -> Scenario:
        return self._recent(design, **conditions)

    def _resolve(self, design: Design, /, **conditions: Any) -> Scenario:
        if real := self.mission.passwords:
            design = design.model_copy(update={"parameters": _revealed(design.parameters, real)})
            conditions = _revealed(conditions, real)
        try:
            return self._scenario(design, Choices(design, conditions))
        except ValueError as error:
            raise InputError(f"in design {design.id}, {error}") from error

    def _scenario(self, design: Design, choices: Choices) -> Scenario:
        present = [element for element in self.mission.elements if element.gate in choices.chosen]
        by_kind: dict[str, list[Element]] = defaultdict(list)
        by_owner: dict[str, list[Element]] = defaultdict(list)
        for element in present:
            by_kind["plot" if "within" in element.properties else element.kind].append(element)
            by_owner[element.owner].append(element)

        def built(kind: str) -> tuple[Any, ...]:
            return tuple(self._build(element, choices) for element in by_kind[kind])

        clock = Clock(**_in_range(Clock, "the mission", choices.settle(self.mission.clock)))
        if clock.duration / clock.time_step > limits.STEPS:
            raise ValueError(f"the mission has more than {limits.STEPS:,} steps")
        paths = {element.path for element in present}
        world = _with_levels(World(**{field: built(_kind_in(field)) for field in World.model_fields}))
        team_wide = {"traffic": self.mission.traffic, "repair_crew": self.mission.repair_crew}
        robots = (self._robot(robot, by_owner[robot.path], choices) for robot in by_kind["robot"])
        return Scenario(
            clock=clock,
            world=world,
            origin=self.mission.origin,
            plots=tuple(_plots(list(group), choices) for _, group in groupby(by_kind["plot"], _group_of)),
            layouts=tuple(_named_code(layout, choices) for layout in by_kind["layout"]),
            robots=tuple(_in_flow(robot, world) for robot in robots),
            computers=tuple(self._computer(host, by_owner[host.path], choices) for host in by_kind["computer"]),
            algorithm=_named_code(by_kind["algorithm"][0], choices) if by_kind["algorithm"] else None,
            onboard=tuple(_onboard(each, paths, choices) for each in by_kind["onboard"]),
            variables=built("variable"),
            behaviours=built("behaviour"),
            faults=tuple(_fault(plan, paths, choices) for plan in self._faults if evaluate(plan.when, choices)),
            goals=tuple(_goal(plan, paths, choices) for plan in self.mission.goals),
            parameters=design.parameters,
            **_in_range(Scenario, "the mission", choices.settle({n: e for n, e in team_wide.items() if e})),
        )

    def _build(self, element: Element, choices: Choices) -> Any:
        if element.path in self._unchanging:
            return self._unchanging[element.path]
        holder = SETTLED_TYPES[element.kind]
        fields = _in_range(holder, element.path, choices.settle(element.properties))
        known = {"name": element.name, "group": element.owner, "properties": choices.settle(element.own_properties)}
        built = holder(**fields, **{name: value for name, value in known.items() if name in holder.model_fields})
        if all(isinstance(e, Constant) for e in (*element.properties.values(), *element.own_properties.values())):
            self._unchanging[element.path] = built
        return built

    def _robot(self, element: Element, parts: Sequence[Element], choices: Choices) -> Robot:
        paths = (element.path, *(part.path for part in parts))
        if (robot := self._unchanging_robots.get(paths)) is None:
            robot = self._assembled(element, parts, choices)
            if len(self._unchanging_robots) < _KEPT_ROBOTS and all(path in self._unchanging for path in paths):
                self._unchanging_robots[paths] = robot
        return robot

    def _assembled(self, element: Element, parts: Sequence[Element], choices: Choices) -> Robot:
        built = [(part, self._build(part, choices)) for part in parts]
        by_kind: dict[str, list[Any]] = defaultdict(list)
        for part, made in built:
            by_kind[part.kind].append(made)
        bare: Robot = self._build(element, choices)
        return bare.model_copy(
            update={
                **_totals(bare, [made for _, made in built]),
                "drive": next(iter(by_kind["drive"]), None),
                "radio": next(iter(by_kind["radio"]), None),
                "power": next(iter(by_kind["power"]), bare.power),
                "batteries": tuple(sorted(by_kind["battery"], key=_NAME)),
                "offers_battery": element.path in self._offering_batteries,
                "sensors": tuple(by_kind["sensor"]),
                "actuators": tuple(by_kind["actuator"]),
                "tanks": tuple(by_kind["tank"]),
                "reliabilities": tuple(by_kind["reliability"]),
            }
        )

    def _computer(self, element: Element, parts: Sequence[Element], choices: Choices) -> Computer:
        bare: Computer = self._build(element, choices)
        return bare.model_copy(
            update=_totals(bare, [self._build(p, choices) for p in parts if p.kind in SETTLED_TYPES])
        )


def _kind_in(field: str) -> str:
    return "supply" if field == "supplies" else field.removesuffix("s")


def _with_levels(world: World) -> World:
    """Each site and station names the one that it lies on."""

    def on_level(site: Site) -> Site:
        return site.model_copy(update={"level": level.name}) if (level := world.level_at(site.position)) else site

    places = {"sites": world.sites, "chargers": world.chargers, "supplies": world.supplies} if world.levels else {}
    return world.model_copy(update={field: tuple(map(on_level, each)) for field, each in places.items()})


def _in_flow(robot: Robot, world: World) -> Robot:
    if not robot.drive or not (world.winds or world.currents):
        return robot
    flows = {"wind": world.winds, "current": world.currents, None: ()}[flow_kind(robot.drive.medium, flies=robot.flies)]
    return robot.model_copy(update={"flow": next(iter(flows), None)})


def _revealed(values: Mapping[str, Scalar], real: Mapping[str, str]) -> dict[str, Scalar]:
    return {name: real.get(value, value) if isinstance(value, str) else value for name, value in values.items()}


def _totals(whole: Robot | Computer, parts: Sequence[Any]) -> dict[str, Any]:
    properties = dict(whole.properties)
    # Of two texts the later one holds, which must not hang on the order of lines.
    parts = sorted((part for part in parts if isinstance(part, Component)), key=_NAME)
    for part in parts:
        for name, value in part.properties.items():
            before = properties.get(name)
            properties[name] = before + value if isinstance(before, float) and isinstance(value, float) else value
    return {
        "cost": whole.cost + sum(part.cost for part in parts),
        "mass": whole.mass + sum(part.mass for part in parts),
        "properties": properties,
    }


def _in_range(holder: type[BaseModel], subject: str, values: dict[str, Any]) -> dict[str, Any]:
    for name, slot in slots(holder).items():
        if name in values and (objection := slot.rule.objection(values[name])):
            raise ValueError(f"the {name} of {subject} {objection}")
    return values


def _group_of(element: Element) -> str:
    return kind_of(element.name)


def _plots(copies: Sequence[Element], choices: Choices) -> Plots:
    fields = _in_range(Plots, _group_of(copies[0]), choices.settle(copies[0].properties))
    return Plots(names=tuple(copy.name for copy in copies), **fields)


def _named_code(element: Element, choices: Choices) -> NamedCode:
    settings = choices.settle(element.own_properties)
    return NamedCode(name=element.name, settings=settings, **choices.settle(element.properties))


def _onboard(element: Element, present: set[str], choices: Choices) -> OnboardCode:
    properties = choices.settle(element.properties)
    robots = tuple(name for name in properties["robots"].split() if name in present)
    settings = choices.settle(element.own_properties)
    return OnboardCode(name=element.path, code=properties["code"], settings=settings, robots=robots)


def _goal(plan: GoalPlan, present: set[str], choices: Choices) -> Goal:
    window = choices.settle(dict(zip(("earliest", "latest"), plan.window, strict=True))) if plan.window else {}
    options = choices.settle(plan.options)
    return Goal(
        name=plan.name,
        action=plan.action,
        robots=tuple(name for name in plan.robots if name in present),
        targets=tuple(name for name in plan.targets if name in present),
        options=options,
        casting=plan.casting,
        confined=bool(plan.regions or plan.around),
        regions=tuple(name for name in plan.regions if name in present),
        around=choices.settle(plan.around),
        results=choices.settle(plan.results),
        after=plan.after,
        period=evaluate(plan.period, choices) if plan.period else None,
        destinations=tuple(name for name in plan.destinations if name in present),
        job_list=plan.job_lists[options["jobs"]] if plan.job_lists else None,
        **window,
    )


def _in_own_order(plan: FaultPlan) -> FaultPlan:
    """An effect's luck goes by its number, so that must follow from what it says and not from its line."""

    def key(effect: EffectPlan) -> tuple[Any, ...]:
        harm = effect.harm
        named = sorted(harm.subjects), sorted(harm.robots or ()), sorted(harm.message_kinds)
        # `--set` can narrow the subjects of the one `any`, and a design may lack an effect's region.
        what = not effect.in_turn, harm.region, harm.verb, harm.clustered, harm.relative
        return *what, *named, repr(sorted(effect.values.items()))

    return plan.model_copy(update={"effects": tuple(sorted(plan.effects, key=key))})


def _fault(plan: FaultPlan, present: set[str], choices: Choices) -> Fault:
    effects = []
    for effect in plan.effects:
        harm, values = effect.harm, choices.settle(effect.values)
        wanted = str(choices.values[plan.name]).split(VICTIM_SEPARATOR) if effect.in_turn else present
        if not harm.region or harm.region in present:
            subjects = tuple(path for path in harm.subjects if path in wanted)
            robots = None if harm.robots is None else tuple(name for name in harm.robots if name in present)
            effects.append(Effect(**{**dict(harm), **values, "subjects": subjects, "robots": robots}))
    return Fault(name=plan.name, effects=tuple(effects))
