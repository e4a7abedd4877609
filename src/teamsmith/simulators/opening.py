"""Puts the kernel and a simulator's own parts together. Importing this loads the compiler."""

from collections.abc import Callable
from contextlib import ExitStack

from teamsmith.model.scenario import Scenario
from teamsmith.simulators.contract import Driver, Simulator
from teamsmith.simulators.embedded.physics import Physics, load_kernel
from teamsmith.simulators.radio import RadioChannel


def warm_up(simulator: Simulator, notify: Callable[[str], None], has_traffic: bool = False) -> None:
    """Do the slow set-up that all runs share, and tell the user if it takes long."""
    if remark := simulator.remark():
        notify(remark)
    load_kernel(notify)
    if simulator.has_driver:
        from teamsmith.simulators.embedded.driven import load_following

        load_following(notify)
        if has_traffic:
            notify(f"Traffic is not managed on {simulator.name}: robots dodge each other, as under `traffic local`.")
    elif has_traffic:
        from teamsmith.navigation.traffic.schedule import load_traffic

        load_traffic(notify)


def open_physics(simulator: Simulator, scenario: Scenario, seed: int, opened: ExitStack) -> Physics:
    simulator.check_reach()  # a cluster's worker has not been asked before
    driver = simulator.open(scenario, seed)
    if not simulator.has_driver:
        if not scenario.is_managed:
            return Physics(scenario, seed)
        from teamsmith.simulators.embedded.managed import ManagedPhysics

        return ManagedPhysics(scenario, seed)
    from teamsmith.simulators.embedded.driven import DrivenPhysics
    from teamsmith.simulators.embedded.routed import RoutedPhysics

    if not isinstance(driver, Driver):
        raise TypeError(f"{type(simulator).__name__}.open() must return an instance of a Driver, not {driver!r}")
    opened.callback(driver.close)
    physics = (RoutedPhysics if driver.has("set_route") else DrivenPhysics)(scenario, seed, driver)
    driver.start()
    return physics


def open_radio(simulator: Simulator, scenario: Scenario, seed: int, physics: Physics) -> RadioChannel:
    if simulator.has_radio:
        return simulator.open_radio(scenario, seed, physics.points)
    from teamsmith.simulators.embedded.radio import EmbeddedRadio

    return EmbeddedRadio(scenario, seed, physics.points)
