"""Robots, computers and their parts, with every value settled and in SI units."""

import math
from typing import Annotated, NamedTuple

from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point
from teamsmith.model.properties import Property
from teamsmith.model.values import NO_PROPERTIES, Noisy, OwnProperties
from teamsmith.model.world import RUNNING_COST, Flow

MEDIA = ("auto", "ground", "air", "water")
_DOSES = ("L/ha", "L/min", "kg/m", "kg/ha", "kg/min")

FAILING_PARTS = ("sensor", "actuator", "drive", "battery", "radio")
USUAL_RADIUS = 0.2
START_GAP = 1.2  # robots start this many times as far apart as when they touch


def flow_kind(medium: str, *, flies: bool) -> str | None:
    """Unless its drive says otherwise, a flyer is in the wind, and any other robot in the current."""
    return {"air": "wind", "water": "current", "auto": "wind" if flies else "current"}.get(medium)


class Component(Frozen):
    name: str
    cost: Annotated[float, Property("Price, in any one currency")] = 0.0
    running_cost: Annotated[float, RUNNING_COST] = 0.0
    mass: Annotated[float, Property("Mass", "kg")] = 0.0
    properties: OwnProperties = NO_PROPERTIES


class Part(Component):
    draw: Annotated[float, Property("Power that it uses all the time", "W", energy=True)] = 0.0


class Footprint(NamedTuple):
    """The ground that lies in a ball, a rectangle, a wedge and a downward cone, which all move with a robot."""

    radius: float = math.inf
    half_length: float = math.inf
    half_width: float = math.inf
    half_angle: float = math.pi
    max_speed: float = math.inf  # nothing enters it while the robot is faster than these
    max_turn_rate: float = math.inf
    spread: float = math.inf  # the cone's radius for each metre of altitude
    is_flat: bool = False  # the radius is measured in the plane
    through_walls: bool = False


class Sensor(Part):
    range: Annotated[float | None, Property("How far it sees, measured in space", "m", positive=True)] = None
    cone: Annotated[float | None, Property("Whole angle of a view down", "rad", positive=True, below=math.pi)] = None
    through_walls: Annotated[bool, Property("Walls and obstacles hide nothing from it", form="flag")] = False
    width: Annotated[float | None, Property("Whole width of a rectangular footprint", "m", positive=True)] = None
    length: Annotated[float | None, Property("Its whole length, along the way", "m", positive=True)] = None
    field_of_view: Annotated[float, Property("Angle seen, ahead", "rad", positive=True, most=math.tau)] = math.tau
    probability: Annotated[float, Property("Chance to detect an object that enters the footprint", most=1)] = 1.0
    classification: Annotated[float, Property("Chance that the label reported is right", most=1)] = 1.0
    interval: Annotated[float, Property("Least time between detections", "s")] = 0.0
    max_speed: Annotated[float | None, Property("It is blind above this speed", "m/s")] = None
    max_turn_rate: Annotated[float | None, Property("It is blind in faster turns", "rad/s")] = None

    @property
    def footprint(self) -> Footprint | None:
        if self.range is None and self.cone is None and (self.width is None or self.length is None):
            return None
        radius, length, width, speed, turn_rate = (
            math.inf if limit is None else limit
            for limit in (self.range, self.length, self.width, self.max_speed, self.max_turn_rate)
        )
        spread = math.inf if self.cone is None else math.tan(self.cone / 2)
        shape = radius, length / 2, width / 2, self.field_of_view / 2
        return Footprint(*shape, speed, turn_rate, spread, through_walls=self.through_walls)


class Actuator(Part):
    width: Annotated[float | None, Property("Width of the ground that it works", "m", positive=True)] = None
    max_speed: Annotated[float | None, Property("Its robot's top speed while it is on", "m/s", least=1e-3)] = None
    uses: Annotated[float, Property("What it takes `of` a tank", "L/m", other_units=_DOSES, takes_of=True)] = 0.0
    uses_of: str = ""  # the tank
    uses_per: str = "m"  # or "m^2" or "s"
    working_draw: Annotated[float, Property("More power while it is on", "W", energy=True)] = 0.0

    @property
    def is_tool(self) -> bool:
        """It works only while it is switched on."""
        return bool(self.width or self.max_speed or self.uses_of or self.working_draw)

    @property
    def per_metre(self) -> float:
        return self.uses * {"m": 1.0, "m^2": self.width or 0.0}.get(self.uses_per, 0.0)

    @property
    def per_second(self) -> float:
        return self.uses if self.uses_per == "s" else 0.0


class Tank(Part):
    """It is measured by volume, or else by mass, and then its density is 1."""

    capacity: Annotated[float, Property("What it holds, by volume or mass", "L", other_units=("kg",), positive=True)]
    density: Annotated[float, Property("Of what it holds", "kg/L")] = 1000.0


class Reliability(Frozen):
    name: str
    part: str = ""  # that breaks down, or else the whole robot does
    mtbf: Annotated[float, Property("Mean time to a breakdown, or `of work`", "s", least=1, takes_of=True)]
    mtbf_of: str = ""
    repair: Annotated[Noisy | None, Property("Time that a repair takes", "s", noisy=True)] = None


class Drive(Part):
    speed: Annotated[float, Property("Top speed", "m/s", most=1e4)]
    holonomic: Annotated[bool, Property("Under velocity commands it moves without turning", form="flag")] = False
    climb: Annotated[float, Property("Top speed up and down; with one, it flies", "m/s", most=1e4)] = 0.0
    medium: Annotated[str, Property("What its speed is measured against", form="text", choices=MEDIA)] = "auto"
    velocity_lag: Annotated[float, Property("Time constant in following a velocity command", "s", most=1e3)] = 0.0
    acceleration: Annotated[float | None, Property("Fastest gain of speed", "m/s^2", least=1e-6)] = None
    deceleration: Annotated[float | None, Property("Fastest loss of speed", "m/s^2", least=1e-6)] = None
    turn_rate: Annotated[float, Property("Fastest turn", "rad/s", positive=True)] = math.pi
    turn_speed: Annotated[float, Property("Share of its speed kept while turning; 0 turns on the spot", most=1)] = 0.0
    steering_lag: Annotated[float, Property("It turns at its heading error divided by this time", "s", most=1e3)] = 0.0
    speed_noise: Annotated[float, Property("Standard deviation of each trip's speed, as a share", most=0.5)] = 0.0
    tolerance: Annotated[float, Property("A waypoint counts as reached this near", "m")] = 0.0
    slip: Annotated[float, Property("It also counts this near, once the distance grows", "m")] = 0.0
    lead: Annotated[float, Property("It rejoins the line between waypoints this far ahead", "m")] = 0.0
    clearance: Annotated[float, Property("Gap that its routes leave to walls", "m", most=1e3)] = 0.0
    separation: Annotated[float, Property("Gap that it tries to keep to other robots", "m", most=1e3)] = 0.0
    lookahead: Annotated[float, Property("Least distance at which it starts to steer round others", "m", most=1e4)] = (
        0.0
    )
    patience: Annotated[float, Property("Time without headway before it gives up a trip", "s", positive=True)] = 120.0


class Battery(Part):
    capacity: Annotated[float, Property("Energy when full", "J", positive=True, energy=True)]
    used: Annotated[float, Property("Energy already gone at the start", "J", energy=True)] = 0.0
    voltage: Annotated[float | None, Property("Converts charge to energy", "V", positive=True)] = None


class Radio(Part):
    range: Annotated[float, Property("How far its packets carry", "m", positive=True)]
    delay: Annotated[float, Property("Time that a packet takes", "s")] = 0.0
    loss: Annotated[float, Property("Chance that a packet misses a receiver in range", most=1)] = 0.0
    range_noise: Annotated[float, Property("Standard deviation of a sender's measured distance", "m")] = 0.0
    bearing_noise: Annotated[float, Property("Standard deviation of its measured bearing", "rad")] = 0.0
    shadowing: Annotated[float, Property("Standard deviation of a packet's strength, in dB", most=30)] = 0.0
    exponent: Annotated[float, Property("Strength falls with this power of distance", least=1, most=10)] = 2.0
    wall_loss: Annotated[float, Property("Strength lost in each wall, in dB", most=1e3)] = 9.0
    solid_loss: Annotated[float, Property("Strength lost in each metre of solid, in dB", most=1e3)] = 0.4
    rate: Annotated[float | None, Property("Data that it sends in a second", "B/s", positive=True)] = None
    poll: Annotated[float | None, Property("Software gets packets and items only this often", "s", least=1e-6)] = None
    max_packet: Annotated[float | None, Property("Size of the largest packet", "B", positive=True)] = None
    queue: Annotated[int | None, Property("Most packets that wait to be sent", form="whole", least=1)] = None
    shared: Annotated[bool, Property("With a rate, it waits its turn and packets collide", form="flag")] = True
    sensing: Annotated[float, Property("Times its range at which it makes the channel busy", least=1, most=10)] = 2.2
    send_power: Annotated[float, Property("More power while it sends", "W", energy=True)] = 0.0
    receive_power: Annotated[float, Property("More power while it receives", "W", energy=True)] = 0.0

    @property
    def contends(self) -> bool:
        return self.shared and self.rate is not None


class Power(Frozen):
    idle: Annotated[float, Property("Power used all the time", "W", energy=True)] = 0.0
    travel: Annotated[float, Property("Energy used per distance", "J/m", energy=True)] = 0.0
    idle_per_mass: Annotated[float, Property("More power, for each kg of the whole robot", "W/kg", energy=True)] = 0.0
    travel_per_mass: Annotated[float, Property("More energy per distance, likewise", "J/m/kg", energy=True)] = 0.0
    hover: Annotated[float, Property("More power while it is in the air", "W", energy=True)] = 0.0
    hover_per_mass: Annotated[float, Property("More of that, for each kg", "W/kg", energy=True)] = 0.0
    ascent: Annotated[float, Property("More energy for each metre that it climbs", "J/m", energy=True)] = 0.0
    tethered: Annotated[bool, Property("It needs no battery, and never runs out without one", form="flag")] = False

    @property
    def is_by_mass(self) -> bool:
        return bool(self.idle_per_mass or self.travel_per_mass or self.hover_per_mass)


class Computer(Component):
    pass


class Robot(Component):
    """`cost`, `mass` and numeric `properties` include those of its parts."""

    home: Point = Point(0.0, 0.0)
    region: str = ""  # the one that it starts in
    scattered: bool = False  # its home there is drawn for each seed
    heading: float = 0.0
    radius: Annotated[float, Property("Radius of the disc that it fills", "m", positive=True, most=1e3)] = USUAL_RADIUS
    altitude: Annotated[float, Property("Height at which a flyer starts", "m", most=1e5)] = 0.0
    max_jobs: Annotated[int, Property("Most jobs that it carries at a time", form="whole")] = 1
    max_load: Annotated[float | None, Property("Most weight of jobs that it carries", "kg")] = None
    real: Annotated[bool, Property("Under ROS it is a real robot, and the others are virtual", form="flag")] = False
    flow: Flow | None = None  # the wind or current that it moves in
    drive: Drive | None = None
    radio: Radio | None = None
    power: Power = Power()
    batteries: tuple[Battery, ...] = ()
    offers_battery: bool = False  # in any design
    sensors: tuple[Sensor, ...] = ()
    actuators: tuple[Actuator, ...] = ()
    tanks: tuple[Tank, ...] = ()
    reliabilities: tuple[Reliability, ...] = ()

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.batteries, *self.sensors, *self.actuators, *self.tanks, *filter(None, (self.drive, self.radio)))

    def tool(self, name: str) -> Actuator | None:
        return next((each for each in self.actuators if each.name == name and each.is_tool), None)

    @property
    def flies(self) -> bool:
        return bool(self.drive and self.drive.climb)

    @property
    def peak_flow(self) -> float:
        """The most that the wind or current adds to its speed."""
        return max(self.flow.speed, self.flow.gust or 0.0) if self.flow else 0.0

    @property
    def top_ground_speed(self) -> float:
        return self.drive.speed + self.peak_flow if self.drive else 0.0

    @property
    def top_speed_in_space(self) -> float:
        return math.hypot(self.top_ground_speed, self.drive.climb if self.drive else 0.0)

    @property
    def turns_on_the_spot(self) -> bool:
        """On the ground. A traffic manager can plan its trips."""
        drive = None if self.flow else self.drive
        return bool(drive and drive.speed and not (drive.climb or drive.turn_speed or drive.steering_lag))

    @property
    def capacity(self) -> float:
        """0 if it goes without the batteries on offer. A robot that has none in any design never runs out."""
        if self.batteries:
            return sum(battery.capacity for battery in self.batteries)
        return 0.0 if self.offers_battery and not self.power.tethered else math.inf

    @property
    def start_energy(self) -> float:
        return max(0.0, self.capacity - sum(battery.used for battery in self.batteries))

    @property
    def idle_power(self) -> float:
        return self.power.idle + self.power.idle_per_mass * self.mass + sum(part.draw for part in self.parts)

    @property
    def hover_power(self) -> float:
        return self.power.hover + self.power.hover_per_mass * self.mass

    @property
    def travel_energy(self) -> float:
        return self.power.travel + self.power.travel_per_mass * self.mass
