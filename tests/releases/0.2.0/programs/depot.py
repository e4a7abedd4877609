"""A dispatcher, an order, verdicts, sensitivity and a fit, as the manual of this release teaches them."""

import teamsmith
from teamsmith.algorithm import JobDone, Site
from teamsmith.extend import Order, OrderContext, Steps
from teamsmith.stock.dispatchers import Dispatcher


class Wipe(Order):
    bay: Site
    seconds: float = 1

    def run(self, context: OrderContext) -> Steps:
        yield context.acquire("cloth", capacity=1)
        yield context.wait(self.seconds)
        context.log("wiped", self.bay.name)


class HeaviestFirst(Dispatcher):
    def pairs(self, idle):
        for robot in idle:
            if jobs := self.jobs_for(robot):
                job = max(jobs, key=lambda job: job.weight)
                assert robot.estimate_trip(job.dropoff, start=job.pickup).distance >= 18
                yield robot, job

    def on_job_done(self, event: JobDone) -> None:
        event.robot.give(Wipe(event.job.dropoff))
        super().on_job_done(event)


if __name__ == "__main__":
    mission = teamsmith.load("depot.mission")
    run = mission.run(timeout=600)
    assert [entry.event for entry in run.log].count("wiped") == 3
    assert mission.judge([run]).verdict == "missed"
    study = mission.explore()
    best = study.rank().best
    assert best.verdict == "met" and best.design.parameters == {"carts": 3}
    assert study.sensitivity(samples=4).to_json()["inputs"][0]["name"] == "pace"
    assert mission.fit("trial.csv", "pace").constants["pace"].value < 1
