"""Carries generic variables between their topics and the run."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from teamsmith.simulators.ros.messages import Message, is_echo, to_value
from teamsmith.simulators.ros.plan import LinkError, VariableLink
from teamsmith.simulators.ros.sampling import EPSILON


class Variables:
    def __init__(self, links: Sequence[VariableLink]) -> None:
        self.by_topic = {link.topic: link for link in links}
        self._topics = {(link.name, link.robot): link.topic for link in links}
        self._unechoed: dict[str, deque[tuple[float, Message]]] = {link.topic: deque() for link in links}
        self._news: deque[tuple[float, VariableLink, Any]] = deque()

    def post(self, name: str, robot: int | None, message: Message, wall_time: float) -> str:
        """Returns the topic on which to publish it."""
        topic = self._topics[name, robot]
        self._unechoed[topic].append((wall_time, message))
        return topic

    def hear(self, topic: str, message: Message, time: float) -> None:
        link, unechoed = self.by_topic[topic], self._unechoed[topic]
        if own := next((post for post in unechoed if is_echo(post[1], message)), None):
            unechoed.remove(own)
        else:
            self._news.append((time, link, to_value(link.type, message)))

    def news_before(self, time: float) -> list[tuple[str, int | None, Any]]:
        news = []
        while self._news and self._news[0][0] < time - EPSILON:
            _, link, value = self._news.popleft()
            news.append((link.name, link.robot, value))
        return news

    def check_echoes(self, posted_before: float) -> None:
        """A post that rosbridge has published comes back to us, as we subscribe to its topic."""
        for topic, unechoed in self._unechoed.items():
            if unechoed and unechoed[0][0] < posted_before:
                link = self.by_topic[topic]
                raise LinkError(
                    f"did not publish {unechoed[0][1]} for the variable '{link.name}'. "
                    f"Is that a {link.type}, and does rosbridge allow {topic}?"
                )
