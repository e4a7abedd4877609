"""What an algorithm sends to teamsmith. The docstrings here are published in the JSON Schema."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, ConfigDict, Field

from teamsmith.middleware.messages import EventKind, Unbounded, Wire
from teamsmith.model.world import Charger, Site

# Some languages write every number with a decimal point.
Whole: TypeAlias = Annotated[int, BeforeValidator(lambda n: int(n) if isinstance(n, float) and n.is_integer() else n)]
SiteOrName: TypeAlias = str | Site | Charger  # in full, if the algorithm has made it up
Place: TypeAlias = tuple[float, float] | SiteOrName


class Command(Wire):
    model_config = ConfigDict(extra="forbid")

    type: str

    def line(self) -> bytes:
        """Without the optional fields that say nothing."""
        usual = {name for name, field in type(self).model_fields.items() if getattr(self, name) is field.default}
        return self.model_dump_json(exclude=usual - {"type"}).encode()


class RobotCommand(Command):
    robot: str


class GoTo(RobotCommand):
    """Drive to a site or a point."""

    type: Literal["go_to"] = "go_to"
    place: Place
    speed: float | None = None


class GoHome(RobotCommand):
    """Drive to where it started."""

    type: Literal["go_home"] = "go_home"
    speed: float | None = None


class Follow(RobotCommand):
    """Drive through these places."""

    type: Literal["follow"] = "follow"
    route: list[Place]
    speed: float | None = None
    repeat: bool = False


class Visit(RobotCommand):
    """Drive to a site and do a goal's task there."""

    type: Literal["visit"] = "visit"
    site: SiteOrName
    speed: float | None = None


class Roam(RobotCommand):
    """Drive to one random point of a polygon after another, or patrol it from end to end."""

    type: Literal["roam", "patrol"] = "roam"
    region: list[tuple[float, float]]
    speed: float | None = None
    slowest: float | None = None
    pause: float = 0.0


class Charge(RobotCommand):
    """Charge, by default at the nearest charger and until full."""

    type: Literal["charge"] = "charge"
    charger: str | Charger | None = None
    until: float | None = None


class Wait(RobotCommand):
    """Stand still."""

    type: Literal["wait"] = "wait"
    seconds: Unbounded


class Report(RobotCommand):
    """Send a `message` once the earlier orders are done."""

    type: Literal["report"] = "report"
    topic: str
    data: Any = None


class SetVelocity(RobotCommand):
    """Forget all orders, and keep to this velocity."""

    type: Literal["set_velocity"] = "set_velocity"
    velocity: Annotated[tuple[float, ...], Field(min_length=2, max_length=3)]


class SetAltitude(RobotCommand):
    """Climb or sink to this height, while the other orders go on."""

    type: Literal["set_altitude"] = "set_altitude"
    altitude: float


class Tell(RobotCommand):
    """Send a packet to the code on board."""

    type: Literal["tell"] = "tell"
    topic: str
    data: Any = None


class Stop(RobotCommand):
    """Halt and forget all orders."""

    type: Literal["stop"] = "stop"


class AlertBelow(RobotCommand):
    """Ask for one `energy` event."""

    type: Literal["alert_below"] = "alert_below"
    energy: Unbounded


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
    """Get an `answer`: a robot's state, a goal or one `field` of it, or a variable's value."""

    type: Literal["ask"] = "ask"
    robot: str | None = None
    goal: str | None = None
    field: Literal["state", "options", "participants", "sites", "remaining", "regions"] | None = None
    variable: str | None = None


class Ready(Command):
    """The first message of a run."""

    type: Literal["ready"] = "ready"
    protocol: Whole


class Subscribe(Command):
    """Get only these kinds of event from now on."""

    type: Literal["subscribe"] = "subscribe"
    events: list[EventKind]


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


RobotAction: TypeAlias = (
    GoTo | GoHome | Follow | Visit | Roam | Charge | Wait | Report | SetVelocity | SetAltitude | Tell | Stop
    | AlertBelow
)  # fmt: skip
Action: TypeAlias = RobotAction | SetTimer | CancelTimer | SetVariable | SetBehaviour
Reply: TypeAlias = Action | Ask | Ready | Subscribe | Done | Fail
FromAlgorithm: TypeAlias = Annotated[Reply, Field(discriminator="type")]
