"""The process that holds the connection. However it comes to its end, it first stops the robots."""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from teamsmith.simulators.ros.bridge import Event
from teamsmith.simulators.ros.link import END, REQUEST, ClashError, EndOfRun, Link
from teamsmith.simulators.ros.navigation import Navigation
from teamsmith.simulators.ros.plan import LinkError, Plan
from teamsmith.simulators.ros.session import Session
from teamsmith.simulators.ros.steering import Steering


def _read_requests(events: "SimpleQueue[Event]") -> None:
    try:
        for line in sys.stdin.buffer:
            events.put((REQUEST, json.loads(line)))
    finally:
        events.put((END, None))


def _answer(answer: dict[str, Any]) -> None:
    sys.stdout.write(json.dumps(answer) + "\n")
    sys.stdout.flush()


def _serve(plan: Plan, events: "SimpleQueue[Event]") -> None:
    link, error, has_robots, has_driven = Link(plan, events), None, False, False
    motion = (Steering if plan.options.navigation == "teamsmith" else Navigation)(plan, link)
    session = Session(plan, link, motion)
    try:
        link.connect(motion.open)
        has_robots = True
        _answer(session.prepare())
        while True:
            request, has_driven = session.next_request(), True
            _answer(session.step(request))
    except (EndOfRun, BrokenPipeError):
        pass
    except LinkError as failure:
        error, has_robots = str(failure), has_robots and not isinstance(failure, ClashError)
    finally:
        link.begin_to_end()
        account = motion.account(is_confirmed=has_robots and session.stop())
        link.close()
    if error:
        if has_driven:
            error += (" " if error.endswith("?") else ". ") + account
        with suppress(BrokenPipeError):
            _answer({"error": error})


def main() -> None:
    events: SimpleQueue[Event] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, frame: events.put((END, None)))
    if first_line := sys.stdin.buffer.readline():
        threading.Thread(target=_read_requests, args=(events,), daemon=True).start()
        _serve(Plan.model_validate_json(first_line), events)
    os._exit(0)  # a thread that is still reading would upset an ordinary exit


if __name__ == "__main__":
    main()
