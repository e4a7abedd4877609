"""The share of a Gazebo run's CPU time that is not Gazebo's own.

Gazebo's own is that of the same world, stepped for as long with no adapter. Its robots stand still then, so the extra
physics of moving ones counts against the adapter.
"""

import os
import sys
from statistics import median

import teamsmith
from teamsmith.codegen.gazebo import physics_steps, world_text
from teamsmith.codegen.rendering import Templates
from teamsmith.model.resolve import Resolver
from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program
from teamsmith.simulators.gazebo.installation import find_gazebo

ROUNDS = 5
BARE = """
import os, sys, time, gz.sim
fixture = gz.sim.TestFixture(os.path.abspath("world.sdf"))
fixture.finalize()
assert fixture.server().run(True, int(sys.argv[1]), False)
print(time.process_time(), flush=True)
os._exit(0)
"""


def bare_seconds(gazebo, scenario):
    program = Program("Gazebo", 600)
    try:
        (program.folder / "world.sdf").write_text(world_text(scenario, Templates(), lock_step=True))
        steps = scenario.clock.step_at(scenario.clock.duration) * physics_steps(scenario)
        environment = {"CONDA_PREFIX": str(gazebo.prefix), "GZ_IP": "127.0.0.1", "HOME": str(program.folder)}
        program.start([gazebo.python, "-c", BARE, str(steps)], environment=environment, isolated=can_isolate())
        return program.receive()
    finally:
        program.close()


def whole_seconds(mission):
    """Of teamsmith and all that it starts."""
    before = sum(os.times()[:4])
    assert mission.run(simulator="gazebo").status == "ok"
    return sum(os.times()[:4]) - before


if __name__ == "__main__":
    if isinstance(gazebo := find_gazebo(), str):
        print(f"Left out, as {gazebo}")
        sys.exit()
    mission = teamsmith.load("healthcare", pick="tb3_0.high,tb3_1.high,tb3_2.high")
    scenario = Resolver(mission._checked.mission).scenario(mission.design(), {})
    whole_seconds(mission)
    rounds = [(whole_seconds(mission), bare_seconds(gazebo, scenario)) for _ in range(ROUNDS)]
    shares = sorted(1 - bare / whole for whole, bare in rounds)
    whole, bare = map(median, zip(*rounds, strict=True))
    print(f"A run: {whole:.1f} CPU seconds. Gazebo alone: {bare:.1f}.")
    print(f"The adapter's share: {median(shares):.0%} ({shares[0]:.0%} to {shares[-1]:.0%} in {ROUNDS} rounds)")
