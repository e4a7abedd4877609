"""Random missions, each of which can be written in many ways that must all give the same results."""

import math
import random
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import shapely

import teamsmith

DURATION = 90
UNITS = {
    "m": {"m": 1, "cm": 0.01, "km": 1000, "ft": 0.3048},
    "s": {"s": 1, "ms": 0.001, "min": 60},
    "m/s": {"m/s": 1, "km/h": 1 / 3.6, "kn": 1852 / 3600},
    "m/s^2": {"m/s^2": 1, "cm/s^2": 0.01},
    "rad": {"rad": 1, "deg": math.pi / 180},
    "rad/s": {"rad/s": 1, "deg/s": math.pi / 180},
    "J": {"J": 1, "kJ": 1000, "Wh": 3600},
    "W": {"W": 1, "mW": 0.001},
    "J/m": {"J/m": 1, "Wh/km": 3.6},
    "": {"": 1},
}
UNIT_OF = {
    name: unit
    for unit, names in {
        "m": "radius altitude range width length thickness height tolerance within clearance ceiling reach",
        "s": "dwell every interval velocity_lag steering_lag patience",
        "m/s": "speed climb max_speed",
        "m/s^2": "acceleration deceleration",
        "rad": "field_of_view cone",
        "rad/s": "turn_rate",
        "J": "capacity used energy reserve",
        "W": "idle rate",
        "J/m": "travel",
        "": "probability speed_noise turn_speed slots share laps witnesses",
    }.items()
    for name in names.split()
}
RESULTS = {
    "work": "completed time",
    "guard": "laps longest_gap met",
    "find": "completed time",
    "check": "missing",
    "sweep": "covered",
    "back": "completed time",
    "apart": "closest violations",
    "clear": "closest violations",
    "inside": "violations",
    "fuel": "used lowest violations",
    "ways": "total furthest",
    "net": "violations",
    "crowd": "mean",
}
CODE = """
import pickle
from teamsmith.algorithm import *
from teamsmith.extend import GoalAction

PLANS = {plans!r}

class Script(Algorithm):
    def on_start(self):
        self.places = {{site.name: site for site in self.sites}}
        for robot in self.robots:
            for time, *order in PLANS[robot.name]:
                if time:
                    self.set_timer(f"{{robot.name}} {{time}}", time, data=(robot, order))
                else:
                    self.give(robot, *order)

    def on_timer(self, event):
        robot, order = event.data
        robot.stop()
        self.give(robot, *order)

    def give(self, robot, kind, *arguments):
        getattr(robot, kind)(*(self.places.get(each, each) if isinstance(each, str) else each for each in arguments))

class Witness(GoalAction):
    def on_start(self):
        self.tracks, self.events = [], []

    def on_track(self, track):
        self.tracks.append((track.times, track.points.copy(), track.headings.copy(), track.energies.copy()))

    def note(self, kind, robot, *details):
        self.events.append((kind, self.time, robot.name, (*robot.position, robot.altitude), robot.heading, *details))

    def on_detection(self, event):
        self.note("detection", event.robot, event.name)

    def on_task_done(self, event):
        self.note("task", event.robot, event.site.name, bool(event.goal))

    def on_arrival(self, event):
        if isinstance(event.site, Charger):
            self.note("docked", event.robot)

    def on_deadline(self):
        with open({seen!r}, "wb") as file:
            pickle.dump(([robot.name for robot in self.robots], self.tracks, self.events), file)
"""


def random_mission(seed):
    """Plain data. Each part is a dict of properties in SI units."""
    rng = random.Random(seed)

    def some(low, high):
        return round(rng.uniform(low, high), 3)

    def perhaps(chance, **properties):
        return properties if rng.random() < chance else {}

    def anywhere():
        return some(0, 24), some(0, 24)

    def blob(size):
        (x, y), count = anywhere(), rng.randint(3, 6)
        angles = ((corner + some(0, 0.4)) * math.tau / count for corner in range(count))
        return [(x + (reach := size * some(0.5, 1)) * math.cos(a), y + reach * math.sin(a)) for a in angles]

    walls = [
        ([anywhere(), anywhere()], {"thickness": rng.choice((0, some(0.1, 0.6))), **perhaps(0.4, height=some(1, 4))})
        for _ in range(rng.randint(0, 2))
    ]
    obstacles = [(blob(3), perhaps(0.4, height=some(1, 4))) for _ in range(rng.randint(1, 2))]
    solids = [(shapely.LineString(ends).buffer(each["thickness"] / 2 + 1e-9, 32), each) for ends, each in walls]
    solids += [(shapely.Polygon(corners), each) for corners, each in obstacles]
    taken = [shape for shape, _ in solids]

    def in_the_open():
        while shapely.distance(shapely.Point(place := anywhere()), taken).min() < 1.3:
            pass
        taken.append(shapely.Point(place))
        return place

    sites = {f"site{number}": in_the_open() for number in range(3)}

    def sensor(flies):
        shapes = [
            {"range": some(1, 8), **perhaps(0.4, field_of_view=some(0.5, 5))},
            {"width": some(1, 8), "length": some(1, 8)},
            *[{"cone": some(0.5, 2.2), **perhaps(0.3, range=some(4, 9))}] * 2 * flies,
        ]
        return {
            **rng.choice(shapes),
            **perhaps(0.15, through_walls=True),
            **perhaps(0.15, probability=some(0.3, 0.9)),
            **perhaps(0.1, interval=some(1, 9)),
            **perhaps(0.1, max_speed=some(0.5, 1.5)),
        }

    def order(flies):
        return rng.choice(
            [
                *[("visit", rng.choice(list(sites)))] * 3,
                ("go_to", anywhere()),
                ("follow", [anywhere() for _ in range(3)]),
                ("wait", some(0, 4)),
                ("charge",),
                ("go_home",),
                *[("set_altitude", some(0, 7))] * flies,
            ]
        )

    def robot():
        flies = rng.random() < 0.3
        drive = {
            "speed": some(0.5, 2.5),
            "turn_rate": some(1, 4),
            **perhaps(0.4, acceleration=some(0.4, 3), **perhaps(0.5, deceleration=some(0.4, 3))),
            **perhaps(0.25, turn_speed=some(0.2, 1), tolerance=some(0.1, 0.4), **perhaps(0.4, steering_lag=some(0, 1))),
            **perhaps(0.2, speed_noise=some(0, 0.3)),
            **perhaps(0.2, velocity_lag=some(0.1, 1)),
            **perhaps(0.2, holonomic=True),
            **perhaps(flies, climb=some(0.5, 2)),
        }
        plan = [(0, *order(flies)) for _ in range(rng.randint(1, 6))]
        for time in sorted(some(1, DURATION) for _ in range(rng.randint(0, 2))):
            plan.append((time, *rng.choice([order(flies), ("set_velocity", (some(-1, 1), some(-1, 1)))])))
        return SimpleNamespace(
            home=in_the_open(),
            heading=some(-3, 3),
            body={"radius": some(0.15, 0.5), **perhaps(flies, altitude=some(0, 6))},
            drive=drive,
            sensor=sensor(flies),
            power={"idle": some(0, 4), "travel": some(0, 6)},
            packs=[{"capacity": some(200, 500), "used": some(0, 150)} for _ in range(rng.randint(1, 2))],
            radio={"range": some(10, 40)},
            plan=plan,
        )

    robots = {name: robot() for name in rng.sample(["ada", "bert", "cleo", "dirk", "emma"], rng.randint(2, 4))}

    def fault():
        name, (start, length) = rng.choice(list(robots)), (some(0, DURATION), some(0.05, 9))
        verb, part = rng.choice(
            [*(("fail", p) for p in ("", "", ".eye", ".drive", ".pack0")), ("slow", ""), ("drain", "")]
        )
        period = rng.choice((math.inf, length + some(0.1, 20)))
        return SimpleNamespace(
            verb=verb,
            robot=name,
            part=part,
            start=start,
            length=math.inf if verb == "drain" or (period == math.inf and rng.random() < 0.5) else length,
            period=period,
            amount=some(0.1, 0.6),
        )

    return SimpleNamespace(
        traffic="local" if seed % 3 == 2 else "managed",
        walls=walls,
        obstacles=obstacles,
        solids=[(shape, each.get("height", math.inf)) for shape, each in solids],
        field=blob(14),
        sites=sites,
        objects={f"thing{number}": in_the_open() for number in range(4)},
        charger=in_the_open(),
        dock={"rate": some(15, 60), "slots": rng.choice((1, 1, 2))},
        robots=robots,
        faults=[fault() for _ in range(rng.randint(0, 3))],
        work={"dwell": some(0, 5), "energy": some(0, 40)},
        guard={"within": some(0.5, 4), **perhaps(0.5, every=some(20, 80))},
        deadline=some(20, DURATION),
    )


@dataclass(frozen=True)
class Writing:
    step: float = 0.1
    shift: tuple[float, float] = (0, 0)
    turn: float = 0.0
    order: int | None = None  # the seeds for the order of lines, and for the units
    units: int | None = None

    def turned(self, x, y):
        return x * math.cos(self.turn) - y * math.sin(self.turn), x * math.sin(self.turn) + y * math.cos(self.turn)

    def moved(self, x, y):
        x, y = self.turned(x, y)
        return x + self.shift[0], y + self.shift[1]


def other_writings(seed):
    rng = random.Random(seed)
    return {
        "step": Writing(step=rng.choice((0.013, 0.25, 0.7, 1, 3))),
        "order": Writing(order=seed),
        "shift": Writing(shift=(rng.uniform(-5e3, 5e3), rng.uniform(-5e3, 5e3))),
        "turn": Writing(turn=rng.uniform(0, math.tau)),
        "units": Writing(units=seed),
    }


def played(mission, writing, folder, *, witnessed=False):
    shuffler, chooser = random.Random(writing.order), random.Random(writing.units)

    def unit_for(si):
        return (si, 1) if writing.units is None else chooser.choice(list(UNITS[si].items()))

    def amount(value, si):
        unit, factor = unit_for(si)
        return f"{value / factor!r} {unit}"

    def point(place):
        (x, y), (unit, factor) = writing.moved(*place), unit_for("m")
        return f"({x / factor!r}, {y / factor!r}) {unit}"

    def block(*lines, **properties):
        lines = [*lines, *(n if v is True else f"{n} {amount(v, UNIT_OF[n])}" for n, v in properties.items())]
        if writing.order is not None:
            shuffler.shuffle(lines)
        return "{\n" + "\n".join(lines) + "\n}"

    def polygon(corners):
        return f"polygon({', '.join(map(point, corners))})"

    def robot(name, spec):
        parts = {"drive": spec.drive, "sensor eye": spec.sensor, "power": spec.power, "radio": spec.radio}
        parts |= {f"battery pack{number}": pack for number, pack in enumerate(spec.packs)}
        body = block(*(f"{head} {block(**each)}" for head, each in parts.items()), **spec.body)
        return f"robot {name} at {point(spec.home)} facing {amount(spec.heading + writing.turn, 'rad')} {body}"

    def fault(spec):
        how = {"fail": "", "slow": f"to {spec.amount}", "drain": f"by {spec.amount}"}[spec.verb]
        times = (("at", spec.start), ("for", spec.length), ("every", spec.period))
        when = " ".join(f"{word} {amount(time, 's')}" for word, time in times if time < math.inf)
        return f"{spec.verb} {spec.robot}{spec.part} {how} {when}"

    def order(time, kind, *arguments):
        if kind in ("go_to", "set_velocity"):
            return time, kind, (writing.moved if kind == "go_to" else writing.turned)(*arguments[0])
        return (
            (time, kind, [writing.moved(*each) for each in arguments[0]])
            if kind == "follow"
            else (time, kind, *arguments)
        )

    world = block(
        *(f"wall from {point(a)} to {point(b)} {block(**each)}" for (a, b), each in mission.walls),
        *(f"obstacle rock{n} = {polygon(ring)} {block(**each)}" for n, (ring, each) in enumerate(mission.obstacles)),
        f"region field = {polygon(mission.field)}",
        f"sites posts {block(*(f'{name} at {point(at)}' for name, at in mission.sites.items()))}",
        f"objects things {block(*(f'{name} at {point(at)}' for name, at in mission.objects.items()))}",
        f"charger dock at {point(mission.charger)} {block(**mission.dock)}",
    )
    text = block(
        f"duration {amount(DURATION, 's')}",
        f"time_step {amount(writing.step, 's')}",
        f"traffic {mission.traffic}",
        f"world {world}",
        *(robot(name, spec) for name, spec in mission.robots.items()),
        *(f"fault trouble{number} {{ {fault(spec)} }}" for number, spec in enumerate(mission.faults)),
        'algorithm script = "script.py:Script"',
        f"goal work = visit(posts) {block(**mission.work)}",
        f"goal guard = patrol(posts) {block(**mission.guard)}",
        f"goal find = discover(things) during 0 s .. {amount(mission.deadline, 's')}",
        "goal check = verify(things)",
        "goal sweep = cover(field)",
        "goal back = return_home(team) after work",
        f"goal apart = keep_apart(team) {block(clearance=2)}",
        f"goal clear = avoid_obstacles(team) {block(clearance=0.5)}",
        f"goal inside = stay_in(field) {block(ceiling=5)}",
        f"goal fuel = track_energy(team) {block(reserve=45)}",
        "goal ways = track_distances(team)",
        "goal net = keep_connected(team)",
        f"goal crowd = track_neighbours(team) {block(within=8)}",
        *['goal witness = "script.py:Witness"(team)'] * witnessed,
        *(f"metric {goal}_{each} = {goal}.{each}" for goal, results in RESULTS.items() for each in results.split()),
        *(
            f"metric {name}_{each} = {name}.{each}"
            for name in mission.robots
            for each in ("energy", "energy_used", "distance", "distance_from_home", "detections")
        ),
    )
    plans = {name: [order(*each) for each in spec.plan] for name, spec in mission.robots.items()}
    Path(folder, "script.py").write_text(CODE.format(plans=plans, seen=str(Path(folder, "seen"))))
    Path(folder, "random.mission").write_text(f"mission random {text}\n")
    run = teamsmith.load(Path(folder, "random.mission")).run()
    assert run.status == "ok", run.error
    return run


def differences(seed, folder):
    """By way of writing: the metrics that it changes by more than 0.1 %, with both values."""
    mission = random_mission(seed)
    usual, found = played(mission, Writing(), folder).metrics, {}
    for name, writing in other_writings(seed).items():
        for metric, value in played(mission, writing, folder).metrics.items():
            # A share is held to 0.1 points, as it may be near 0.
            if not math.isclose(value, usual[metric], rel_tol=1e-3, abs_tol=1e-3 if "covered" in metric else 1e-5):
                found.setdefault(name, {})[metric] = usual[metric], value
    return found
