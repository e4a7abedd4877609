"""Which of a robot's tools are at work, and what follows from that."""

from functools import partial

from teamsmith.algorithm import TankEmpty
from teamsmith.goals.monitor import ToolChange
from teamsmith.model import hardware
from teamsmith.runtime.comms.dispatch import Dispatcher
from teamsmith.runtime.core.events import EventQueue, Scheduled
from teamsmith.runtime.core.goals import Goals
from teamsmith.runtime.core.log import EventLog
from teamsmith.runtime.core.state import State
from teamsmith.runtime.orders.drivetrain import Drivetrain

_SOONEST_LOOK = 0.1  # s; a tool may work for so long on an empty tank
_WEIGHING = 0.02  # of a tank, that is used before its weight is brought up to date


class Tools:
    """One is in use while it is switched on, has not failed, and has something in its tank."""

    def __init__(
        self,
        spec: hardware.Robot,
        drivetrain: Drivetrain,
        state: State,
        events: EventQueue,
        log: EventLog,
        goals: Goals,
        dispatcher: Dispatcher,
    ) -> None:
        self._spec, self._drivetrain, self._state, self._events = spec, drivetrain, state, events
        self._note, self._goals, self._announce = log.note, goals, dispatcher.announce
        self._tanks, self._next_look = state.tanks.get(spec.name), Scheduled(None)
        self._on, self._in_use = set[str](), list[hardware.Actuator]()
        self.update()

    def switch(self, tool: str, is_on: bool) -> None:
        (self._on.add if is_on else self._on.discard)(tool)
        self.update()

    def switch_all_off(self) -> None:
        self._on.clear()
        self.update()

    def fill(self, tank: str, rate: float) -> None:
        assert self._tanks
        self._tanks.fill(tank, rate)
        self.update()

    def update(self) -> None:
        """After anything that may have changed that."""
        spec, tanks, name = self._spec, self._tanks, self._spec.name
        if not (tanks or self._on or self._in_use):
            return
        empty = {tank for tank, level in tanks.levels().items() if not level} if tanks else set()
        for tank in sorted(empty & {tool.uses_of for tool in self._in_use}):
            self._note(name, "ran dry", tank)
            self._events.soon(partial(self._announce, name, TankEmpty(self._state.robots[name], tank)))
        able = (tool for tool in spec.actuators if tool.name in self._on and self._state.part_works(name, tool.name))
        if (in_use := [tool for tool in able if tool.uses_of not in empty]) != self._in_use:
            self._change_to(in_use)
        self._state.weigh_down(name, tanks.weight if tanks else 0.0, sum(t.working_draw for t in in_use), "tools")
        self._next_look.cancel()
        if tanks and (wait := tanks.least_time_for(_WEIGHING if spec.power.is_by_mass else 1, spec.top_speed_in_space)):
            self._next_look = self._events.at(self._events.time + max(wait, _SOONEST_LOOK), self.update)

    def _change_to(self, tools: list[hardware.Actuator]) -> None:
        name, limits = self._spec.name, self._drivetrain.speed_limits
        self._goals.expect_change()
        for tool in self._in_use:
            self._state.tools_in_use[name, tool.name] = False
        self._state.tools_in_use |= {(name, tool.name): True for tool in tools}
        old, new = ([tool.max_speed for tool in each if tool.max_speed] for each in (self._in_use, tools))
        self._in_use = tools
        if self._tanks:
            self._tanks.use(tools)
        if old != new:
            for limit in old:
                limits.remove(limit)
            limits += new
            self._drivetrain.apply_speed_limits()
        self._goals.tell(name, ToolChange(self._state.robots[name]))
