"""What an algorithm sends to teamsmith, besides orders. The docstrings here are published in the JSON Schema."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, ConfigDict

from teamsmith.algorithm.events import EVENTS
from teamsmith.middleware.messages import Unbounded, Wire
from teamsmith.model.world import Charger, Site

# Some languages write every number with a decimal point.
Whole: TypeAlias = Annotated[int, BeforeValidator(lambda n: int(n) if isinstance(n, float) and n.is_integer() else n)]
SiteOrName: TypeAlias = str | Site | Charger  # in full, if the algorithm has made it up
Place: TypeAlias = tuple[float, float] | SiteOrName


class Command(Wire):
    model_config = ConfigDict(extra="forbid")

    type: str

    def __bytes__(self) -> bytes:
        """Without the optional fields that say nothing."""
        usual = {name for name, field in type(self).model_fields.items() if getattr(self, name) is field.default}
        return self.model_dump_json(exclude=usual - {"type"}).encode()


class RobotCommand(Command):
    """An order. `forms.py` makes the class for each."""

    robot: str


class SetTimer(Command):
    """Ask for a `timer` event. This replaces a timer of the same name."""

    type: Literal["set_timer"] = "set_timer"
    name: str
    delay: Unbounded
    repeat: bool = False
    data: Any = None


class CancelTimer(Command):
    """Withdraw a timer."""

    type: Literal["cancel_timer"] = "cancel_timer"
    name: str


class SetVariable(Command):
    """Set one of the model's variables."""

    type: Literal["set_variable"] = "set_variable"
    name: str
    value: Any
    robot: str | None = None


class SetBehaviour(Command):
    """Switch a behaviour on or off."""

    type: Literal["set_behaviour"] = "set_behaviour"
    name: str
    active: bool


class Ask(Command):
    """Get an `answer`: a robot's state or its trip `to` a place, a goal or one `field` of it, or a variable's value."""

    type: Literal["ask"] = "ask"
    robot: str | None = None
    goal: str | None = None
    field: (
        Literal["state", "options", "participants", "sites", "remaining", "regions", "waiting_jobs", "walls"] | None
    ) = None
    variable: str | None = None
    to: Place | None = None
    start: Place | None = None
    speed: float | None = None


class Ready(Command):
    """The first message of a run."""

    type: Literal["ready"] = "ready"
    protocol: Whole


class Subscribe(Command):
    """Get only these kinds of event from now on."""

    type: Literal["subscribe"] = "subscribe"
    events: list[Literal[*EVENTS]]  # type: ignore[valid-type]


class Done(Command):
    """End the turn of that number. `used_seed` counts in answer to `end`."""

    type: Literal["done"] = "done"
    turn: Whole
    used_seed: bool = True


class Fail(Command):
    """Fail the run."""

    type: Literal["fail"] = "fail"
    error: str
    used_seed: bool = True


Action: TypeAlias = SetTimer | CancelTimer | SetVariable | SetBehaviour
Reply: TypeAlias = Action | Ask | Ready | Subscribe | Done | Fail
