"""Made-up ATLAS models for tests, and a count of their designs by brute force."""

import itertools
from xml.sax.saxutils import quoteattr

SPACES = (
    'xmlns:xmi="http://www.omg.org/XMI" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    'xmlns:a="http://example.org/atlas"'
)


def tag(feature, *inside, kind="", id="", **attributes):
    attributes |= ({"xsi:type": f"a:{kind}"} if kind else {}) | ({"xmi:id": id} if id else {})
    written = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{feature}{written}>{''.join(inside)}</{feature}>\n"


def model(*inside, end=100):
    return f'<?xml version="1.0"?>\n<a:Mission {SPACES} endTime="{end}">\n{"".join(inside)}</a:Mission>\n'


def prop(name, value, kind="DoubleProperty"):
    return tag("componentProperties", kind=kind, name=name, value=value)


def robot(id, *inside, x=0, y=0, **attributes):
    start = tag("componentProperties", tag("value", x=x, y=y), kind="PointProperty", name="startLocation")
    return tag("robots", start, prop("startSpeed", 1), *inside, id=id, **{"name": id, **attributes})


def part(kind, *inside, **attributes):
    return tag("subcomponents", *inside, kind=kind, **attributes)


def groups(*rules):
    return tag(
        "mutProgram",
        *(tag("mutationGroups", minRequiredFromGroup=a, maxRequiredFromGroup=b, members=m) for a, b, m in rules),
    )


def area(west, south, east, north):
    corners = tag("corner1", x=west, y=south), tag("corner2", x=east, y=north)
    return tag("region", tag("staticRegion", *corners), kind="StaticGoalRegion")


def goal(id, action, *inside, **options):
    return tag("goals", tag("action", kind=action, **options), *inside, id=id, name=id)


def fault(kind, *inside, times=None, **attributes):
    timing = tag("affectedTime", **(times or {"earliestFaultStart": 10, "latestFaultEnd": 30, "faultProb": 1}))
    return tag("faults", timing, tag("impact", *inside, kind=kind, **attributes), name="trouble")


SONAR = part("Sensor", prop("swathWidth", 4), prop("detectionProb", 1), id="sonar")
ROOMS = tag("objectGroupings", *(tag("objects", tag("location", x=x, y=-5), label=x) for x in (3, 6)), name="ward")
LINK = tag("computers", id="base") + tag("messages", id="up", **{"from": "sonar", "to": "base"})
LINK += tag("messages", id="down", **{"from": "base", "to": "ada"})
RICH = model(
    groups((1, 1, "small large")),
    robot(
        "ada",
        SONAR,
        prop("colour", "red", "StringProperty"),
        part("Battery", id="small", mutable="true", totalEnergy=500),
        part("Battery", id="large", mutable="true", totalEnergy=900),
        part("MotionSource", tag("params", "SPEED"), id="motor", energyPerDistance=2),
    ),
    robot("bert", part("Sensor", prop("imagingRange", 3), type="CAMERA"), x=5),
    ROOMS,
    LINK,
    tag("objects", id="mine", x=9, y=9, isHazard="true"),
    tag("obstacles", tag("poly", *(tag("points", x=x, y=y) for x, y in ((30, 0), (32, 0), (31, 2)))), label="rock"),
    '<simVariables xmi:id="pose" varName="/pose" tag="POSITION" propagateToCI="true"/>\n',
    tag("behaviours", className="Steer", bvars="pose"),
    goal("service", "CheckRoomsCompleted", energyPerRoom=10),
    goal("sweep", "SensorCover", area(1, 1, 12, 12), tag("requirements", dependencies="service")),
    goal("find", "DiscoverObjects", objects="mine", verificationsMalicious=1),
    goal(
        "recheck",
        "Cover",
        tag("participants", kind="RelativeParticipants", parentGoal="sweep", setOperation="SUBTRACT"),
        tag("region", kind="DynamicGoalRegion", relativeToGoal="sweep", relativeRange=2),
    ),
    goal("look", "Visit", area(-8, 2, -4, 6)),
    goal("round", "Patrol", area(-8, 2, -4, 6), tag("participants", kind="StaticParticipants", participants="bert")),
    goal("clear", "Avoid"),
    goal("home", "ReturnOnLowEnergy", energyThreshold=50),
    fault("DelayMessage", affectedMessage="up", delayLength=2),
    end=300,
)


def random_variation(rng):
    parents, optional = {}, set()

    def grow(feature, parent, depth):
        name = f"c{len(parents)}"
        parents[name] = parent
        if len(optional) < 9 and rng.random() < 0.7:
            optional.add(name)
        inside = [grow("subcomponents", name, depth + 1) for _ in range(rng.randint(0, max(0, 3 - 2 * depth)))]
        kind = rng.choice(["Sensor", "Battery", "MotionSource", "Actuator", "Component"]) if parent else ""
        inside += [prop("startSpeed", 1)] if feature == "robots" else []
        label, mutable = rng.choice([name, "twin", ""]), str(name in optional).lower()
        return tag(feature, *inside, kind=kind, id=name, name=label, mutable=mutable, totalEnergy=5)

    features = rng.choices(["robots", "robots", "robots", "computers", "objectGroupings"], k=rng.randint(1, 4))
    components = [grow(feature, None, 0) for feature in features]
    rules = []
    for _ in range(rng.randint(0, 4)):
        owner = rng.choice(list(parents.values()))
        pool = [name for name in parents if parents[name] == owner] if rng.random() < 0.6 else list(parents)
        fewest = rng.choice([0, 0, 1, 1, 1, 2])
        rules.append((fewest, fewest + rng.choice([-1, *[0, 1, 2] * 5]), rng.sample(pool, min(len(pool), 3))))
    return model(groups(*((a, b, " ".join(m)) for a, b, m in rules)), *components), parents, optional, rules


def brute_force(parents, optional, rules):
    def valid(chosen):
        def there(name):
            return name is None or ((name in chosen or name not in optional) and there(parents[name]))

        counts_fit = all(a <= sum(map(there, m)) <= b for a, b, m in rules if there(parents[m[0]]))
        return counts_fit and all(map(there, chosen))

    sizes = range(1, len(optional) + 1) if optional else [0]
    return sum(valid(set(chosen)) for size in sizes for chosen in itertools.combinations(optional, size))
