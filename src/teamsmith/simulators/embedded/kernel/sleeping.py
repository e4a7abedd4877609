"""Lets each robot sleep through its uneventful steps, and works out its state when somebody asks.

A robot sleeps while it stands or keeps straight on, meets nothing and gives no signal. Asking changes nothing in what
follows, so a run is the same to the last bit whoever looks at it, and when.
"""

import math

from teamsmith.navigation.layout import Record
from teamsmith.simulators.embedded.kernel.energy import net_power, use_energy
from teamsmith.simulators.embedded.kernel.layout import CRUISING, DRIVING, NO_ALTITUDE, Arena
from teamsmith.support.compiling import compiled, compiled_apart


@compiled
def seeks_altitude(robot: Record) -> bool:
    return bool(robot.aim_z != NO_ALTITUDE and abs(robot.aim_z - robot.z) > 1e-9)


@compiled
def go_straight(robot: Record, stride: float, steps: int) -> None:
    """It adds step by step, so that the rounding is the same however the steps are grouped."""
    x, y, distance, left = robot.x, robot.y, robot.distance, robot.straight_left
    for _ in range(steps):
        x, y, distance, left = x + robot.along_x * stride, y + robot.along_y * stride, distance + stride, left - stride
    robot.x, robot.y, robot.distance, robot.straight_left = x, y, distance, left


@compiled
def catch_up(robot: Record, step: int) -> None:
    if robot.asleep and robot.known_at < step:
        if robot.stride > 0.0:
            go_straight(robot, robot.stride, step - robot.known_at)
        robot.known_at, robot.energy, robot.energy_used = step, robot.energy_before, robot.used_before
        use_energy(robot, (step - robot.asleep_since) * robot.time_step, robot.distance - robot.distance_before)


@compiled
def seen_now(arena: Arena, number: int) -> Record:
    """Another robot, as the one whose turn it is finds it."""
    frame, other = arena.frame[0], arena.robots[number]
    catch_up(other, frame.step + (number < frame.moving))
    return other


@compiled
def wake(robot: Record, step: int) -> None:
    catch_up(robot, step)
    robot.asleep, robot.due = 0, step


@compiled
def may_sleep(arena: Arena, robot: Record) -> bool:
    """A quick test, after its turn."""
    if robot.mode == CRUISING or arena.frame[0].sleepless:
        return False
    if robot.mode == DRIVING:
        return bool(len(arena.track) == 0 and robot.next_look > arena.frame[0].step + 2 and robot.straight_left > 0.0)
    return len(arena.track) == 0 or net_power(robot, 0.0) == 0.0  # a goal may be waiting for its energy to pass a level


@compiled_apart
def fall_asleep(arena: Arena, robot: Record) -> None:
    """If enough uneventful steps lie ahead. It is due again in the last of them."""
    frame, speed = arena.frame[0], robot.cruise if robot.mode == DRIVING else 0.0
    stride, step, power = speed * frame.time_step, frame.step + 1, net_power(robot, speed)
    steps = frame.duration / frame.time_step - step - 1.0  # the last step may be shorter
    if power < 0.0:
        steps = min(steps, (robot.alarm - robot.energy) / (power * frame.time_step))
    if stride > 0.0:
        free = min(robot.straight_left - 2e-6, robot.next_watch - robot.distance)
        if frame.has_cells:  # it has to be filed anew when it leaves its cell
            free = min(free, stride + _way_out(robot.x - robot.cell_west, robot.along_x, 2.0 * frame.neighbourhood))
            free = min(free, stride + _way_out(robot.y - robot.cell_south, robot.along_y, 2.0 * frame.neighbourhood))
        steps = min(steps, min(free / stride, robot.next_look - step))
    if steps >= 2.0 and robot.climbing == 0.0 and not seeks_altitude(robot):
        robot.asleep, robot.asleep_since, robot.known_at, robot.due = 1, step, step, frame.step + int(steps)
        robot.energy_before, robot.used_before, robot.distance_before = robot.energy, robot.energy_used, robot.distance
        robot.stride, frame.longest_stride = stride, max(frame.longest_stride, stride)


@compiled
def _way_out(within: float, along: float, side: float) -> float:
    return math.inf if along == 0.0 else max(-within / along, (side - within) / along)
