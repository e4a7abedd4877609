"""Stands in for an algorithm that runs in another process, and holds the conversation with it."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from teamsmith.algorithm import Algorithm
from teamsmith.algorithm.events import EVENTS, Event
from teamsmith.algorithm.robot import ORDERS
from teamsmith.middleware import commands
from teamsmith.middleware.channels import Channel
from teamsmith.middleware.describing import start_message
from teamsmith.middleware.forms import from_algorithm, replies
from teamsmith.middleware.interpreter import Interpreter
from teamsmith.middleware.messages import PROTOCOL, Answer, End, Turn
from teamsmith.model import limits
from teamsmith.model.scenario import Scenario
from teamsmith.support.errors import ProgramError, suggest

_QUOTED_BYTES = 300


class RemoteAlgorithm(Algorithm):
    def __init__(self) -> None:
        self.subscribed: set[str] = set(EVENTS)
        self.used_seed = False
        self._turn = 0
        self._between_turns = False

    @contextmanager
    def conversation(self, channel: Channel, scenario: Scenario, seed: int) -> Iterator[None]:
        """From `start` to `end`."""
        with closing(channel):
            self.used_seed = True  # unless it says otherwise
            self._channel, self._interpreter = channel, Interpreter(self, scenario)
            self._take_turn(start_message(self, scenario, seed))
            try:
                yield
            except Exception:
                if self._between_turns:  # the fault lies elsewhere, so it can still answer
                    with suppress(ProgramError):
                        self._take_turn(End(turn=self._turn, time=self.time))
                raise
            self._take_turn(End(turn=self._turn, time=self.time))

    def tell(self, event: Event) -> None:
        if event.kind in self.subscribed:
            self._take_turn(self._interpreter.codec.encode_event(event, self._turn, self.time))

    def _take_turn(self, message: Turn) -> None:
        self._between_turns = False
        self._channel.send_line(bytes(message))
        for count in range(limits.COMMANDS_PER_EVENT + 1):
            line = self._channel.receive_line()
            if len(line) > limits.MESSAGE_BYTES:
                raise self._channel.failure(f"wrote a line of more than {limits.MESSAGE_BYTES:,} bytes")
            try:
                if self._heed(_parsed(line), message, is_first=count == message.turn == 0):
                    break
            except (ValueError, TypeError) as error:
                quoted = line[:_QUOTED_BYTES].decode(errors="replace") + ("..." if len(line) > _QUOTED_BYTES else "")
                problem = str(error).rstrip(".")
                raise self._channel.failure(f"answered '{message.type}' with {quoted!r}: {problem}") from None
        else:
            raise self._channel.failure(
                f"answered one '{message.type}' with more than {limits.COMMANDS_PER_EVENT:,} commands"
            )
        self._channel.pass_on_log()
        self._turn += 1
        self._between_turns = True

    def _heed(self, reply: commands.Reply | commands.RobotCommand, message: Turn, *, is_first: bool) -> bool:
        """Whether the turn is over."""
        if isinstance(reply, commands.Fail):
            self.used_seed = reply.used_seed
            self._channel.pass_on_log()
            raise ProgramError(reply.error)
        if is_first != isinstance(reply, commands.Ready):
            raise ValueError(f'{{"type": "ready", "protocol": {PROTOCOL}}} must come first, and only once')
        match reply:
            case commands.Ready() if reply.protocol != PROTOCOL:
                raise ValueError(f"it speaks protocol {reply.protocol}, and this teamsmith speaks {PROTOCOL}")
            case commands.Ready():
                pass
            case commands.Done() if reply.turn != message.turn:
                raise ValueError(f"this is turn {message.turn}")
            case commands.Done():
                self.used_seed = reply.used_seed or not isinstance(message, End)
                return True
            case commands.Subscribe():
                self.subscribed = set(reply.events)
            case commands.Ask():
                self._channel.send_line(bytes(Answer(value=self._interpreter.answer(reply))))
            case _ if isinstance(message, End):
                raise ValueError("the run is over")
            case _:
                self._interpreter.obey(reply)
        return False


@lru_cache(maxsize=1)
def _reader(orders: tuple[Any, ...]) -> TypeAdapter[commands.Reply | commands.RobotCommand]:
    return TypeAdapter(from_algorithm(orders))


def _parsed(line: bytes) -> commands.Reply | commands.RobotCommand:
    try:
        return _reader(tuple(ORDERS.values())).validate_json(line, strict=True)
    except ValidationError as error:
        raise ValueError(_objection(error, line)) from None


def _objection(error: ValidationError, line: bytes) -> str:
    problems, known = error.errors(), replies(ORDERS.values())
    first = next(
        (each for each in problems if each["type"] == "extra_forbidden" and len(each["loc"]) == 2), problems[0]
    )
    if first["type"] == "json_invalid":
        return "that is not JSON. Anything else belongs on standard error"
    if first["type"] == "union_tag_invalid":
        kind = str(json.loads(line)["type"])[:100]
        return f"there is no command '{kind}'. {suggest(kind, known)}"
    if len(first["loc"]) < 2:
        return 'a command is an object with a "type"'
    kind, field = map(str, first["loc"][:2])
    if first["type"] == "extra_forbidden" and len(first["loc"]) == 2:
        return f"'{kind}' has no field '{field[:100]}'. {suggest(field, known[kind].model_fields)}"
    if first["type"] == "missing" and len(first["loc"]) == 2:
        return f"'{field}' is missing"
    if field in ("place", "route", "to", "start"):
        return "a place is a site's name or [x, y], and a route is a list of places"
    return f"'{field}' {first['msg'].replace('Input should', 'must')}"
