"""Random fields and sites for tools, tanks, breakdowns and shifts, and the formulas that they are held to."""

import cmath
import math
import random


def repair_formula(robots, crew, up, repair):
    """The availability in the machine-repair model, with exponential times."""
    weights = [1.0]
    for down in range(robots):
        weights.append(weights[-1] * (robots - down) / up * repair / min(down + 1, crew or robots))
    return 1 - sum(down * weight for down, weight in enumerate(weights)) / sum(weights) / robots


def repair_shop(robots, crew, up, repair, law="exponential"):
    return f"""time_step 1 min   {f"repair_crew {crew}" if crew else ""}
        world {{ region yard = rectangle((0, 0) m, (20, 20) m) }}
        robot guard[{robots}] in yard {{ reliability {{ mtbf {up} h   repair {law}({repair} h) }} }}
        algorithm idle = "stock:Idle"   metric up = mean(team.availability)   metric count = sum(team.breakdowns)"""


def random_field(seed):
    """A model's body: a skewed field, with or without rows, and a team that has what it takes to treat it."""
    draw = random.Random(seed)
    turn, skew = cmath.rect(1, draw.uniform(0, math.tau)), draw.choice((0, 0, 15, -25))
    long, wide = draw.uniform(70, 140), draw.uniform(35, 60)

    def at(x, y):
        return f"({(complex(x, y) * turn).real:.3f}, {(complex(x, y) * turn).imag:.3f}) m"

    has_rows, spacing, is_powered = draw.random() < 0.7, draw.choice((2.5, 3, 4)), draw.random() < 0.4
    rows = f"rows crop in field {{ spacing {spacing} m   thickness {draw.choice((0, 0.6))} m   headland 7 m }}"
    lines = [
        f"world {{ region field = polygon({at(0, 0)}, {at(long, 0)}, {at(long + skew, wide)}, {at(skew / 2, wide)})",
        f"  {rows * has_rows}   supply well at {at(10, -8)} {{ fills mix   rate 60 L/min }}",
        f"  charger dock at {at(20, -8)} {{ rate 3 kW }} }}",
        'algorithm plan = "stock:Survey"',
        f"goal job = cover({draw.choice(('crop', 'crop', 'field')) if has_rows else 'field'})",
        "  { needs boom   share 97 % }",
        "goal charged = track_energy(team)   metric met = job.met   metric lasted = charged.met",
        "metric covered = job.covered   metric used = sum(team.mix.used) in L   metric time = job.time",
    ]
    widths = [spacing * draw.choice((1, 1, 2, 3, 0.6)) for _ in range(draw.choice((1, 1, 1, 2)))]
    for number in range(count := draw.randint(1, 3)):
        steering = draw.choice(("", "", "acceleration 1 m/s^2", "turn_speed 1   turn_rate 50 deg/s"))
        power = "mass 80 kg   battery { capacity 40 Wh }   power { idle 20 W   travel_per_mass 0.6 J/m/kg }"
        dose = draw.choice(("0.15 L/m", "300 L/ha", "10 L/min"))
        wear = "reliability { mtbf 30 min of work   repair 4 min }" * (seed % 4 == 0)
        lines += [
            f"robot r{number} at {at(-4 - 3 * number, -8)} {{ radius 0.4 m   drive {{ speed 2 m/s   {steering} }}",
            f"  tank mix {{ capacity {draw.choice((70, 150))} L }}   {power * is_powered}   {wear}",
            f"  actuator boom {{ width {draw.choice(widths)} m   max_speed 1.5 m/s   uses {dose} of mix }} }}",
        ]
    if count > 1 and draw.random() < 0.3:
        lines.append(f"fault loss {{ fail r0.boom at {draw.randint(20, 200)} s }}")
    return "\n".join(lines)


def random_nights(seed, guards):
    """A model's body: posts round a yard, and nights of patrol by robots that break down."""
    draw = random.Random(seed)
    size, count = draw.choice((80, 150, 250)), draw.randint(5, 9)
    posts = (cmath.rect(size * draw.uniform(0.7, 1), math.tau * n / count) for n in range(count))
    return f"""time_step 1 s   {draw.choice(("", "repair_crew 1"))}
        world {{ sites posts {{ {"   ".join(f"p{n} at ({p.real:.0f}, {p.imag:.0f}) m" for n, p in enumerate(posts))} }}
          region garage = rectangle((5, 5) m, (25, 25) m)
          charger dock at (0, 0) m {{ rate {draw.choice((500, 1000))} W   slots {draw.choice((1, 1, 2))} }} }}
        robot guard[{guards}] in garage {{ drive {{ speed 1 m/s }}   sensor camera {{ range 10 m }}
          battery {{ capacity {draw.choice((400, 800))} Wh }}   power {{ idle 30 W   travel 50 J/m }}
          reliability {{ mtbf 20 h {draw.choice(("", "of work"))}   repair exponential({draw.choice((2, 4))} h) }} }}
        algorithm rounds = "stock:Patrol"
        goal watch = patrol(posts) during 18 h .. 30 h every 1 d {{ every {size * draw.choice((2, 4))} s
        needs camera }}
        goal charged = track_energy(team)   metric lasted = charged.met   metric service = mean(watch.up_to_date)"""
