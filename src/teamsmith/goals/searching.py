"""Goals that are met by detecting objects."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from teamsmith.algorithm import Detection, Recovery
from teamsmith.goals.monitor import Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.properties import Property


class Discover(Monitor):
    """Detect every object."""

    target_kind = "object"
    results: ClassVar[Mapping[str, str]] = {"completed": "", "total": "", "missing": ""}

    def prepare(self) -> None:
        self._needed: int = self.options.get("witnesses", 1)
        self._witnesses: dict[str, set[str]] = {hidden.name: set() for hidden in self.objects}
        self.confirmed_at: dict[str, float] = {}  # when each object had its last witness
        self.missing: int = self._needed * len(self.objects)

    @property
    def total(self) -> int:
        return len(self.objects)

    @property
    def completed(self) -> int:
        return sum(len(robots) >= self._needed for robots in self._witnesses.values())

    def share_done(self) -> float:
        return 1 - self.missing / max(1, self._needed * self.total)

    def on_start(self) -> None:
        self.prepare()
        if not self.objects:
            self.change("completed", "there was nothing to do")
        self._count_what_is_in_view()

    def _count_what_is_in_view(self) -> None:
        from teamsmith.model.drifting import courses_in

        scenario, sightings = self.context.scenario, self.context.sightings
        courses = courses_in(scenario.world, scenario.clock.duration) if sightings else {}
        for (robot, sensor, name), seen in list(sightings.items()):
            if robot in self.participants and self.context.part_works(robot, sensor):
                self.on_event(replace(seen, position=courses[name].at(self.context.time)) if name in courses else seen)

    def on_event(self, event: Any) -> None:
        if isinstance(event, Recovery):
            self._count_what_is_in_view()
        elif isinstance(event, Detection) and (witnesses := self._witnesses.get(event.name)) is not None:
            if len(witnesses) < self._needed:
                self.robots[event.robot.name] = None
                self.missing -= event.robot.name not in witnesses
            if not witnesses:
                self.places.append(event.position)
            witnesses.add(event.robot.name)
            if len(witnesses) >= self._needed:
                self.confirmed_at.setdefault(event.name, self.context.time)
            if self.active and not self.missing:
                self.change("completed")

    def on_deadline(self) -> None:
        self.change("missed", f"{self.completed} of {self.total} objects done")


class VerifyOptions(Frozen):
    witnesses: Annotated[int, Property("Different robots that must detect each object", form="whole", least=1)] = 2


class Verify(Discover):
    """Have several robots detect every object."""

    Options = VerifyOptions
