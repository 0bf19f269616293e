"""Posts to one Slack channel, each once."""

from collections.abc import Callable
from functools import cached_property

from citriage.chat import layout
from citriage.chat.model import Chat, Message, NoChat, Posted
from citriage.frozen import digest
from citriage.hosting.model import Topic
from citriage.state.effects import Effects, Pace, Write

LIMITS = {1.0: 1}  # Slack takes about one post a second in a channel


class Channel:
    def __init__(self, name: str, effects: Effects, open_chat: Callable[[], Chat | None]) -> None:
        """`open_chat` is called only once there is something to say, since it may ask Prefect for a block."""
        self._name, self._effects, self._open_chat = name, effects, open_chat

    @cached_property
    def chat(self) -> Chat:
        if (chat := self._open_chat()) is None:
            raise NoChat("Slack is not set up")
        return chat

    def post(self, topic: Topic, message: Message, thread: Posted | None = None) -> None:
        chat, marker = self.chat, digest(topic)

        def make() -> Posted:
            Pace(self._effects.store, f"Slack's {self._name}", LIMITS).wait_turn()
            return chat.post(self._name, message, marker, thread)

        write = Write(action=f"{'reply' if thread else 'post'} in {self._name}", content=message.text)
        self._effects.once(
            ("slack", topic), write, Posted, find=lambda: chat.find(self._name, marker, thread), make=make
        )

    def reply(self, topic: Topic, event: str, text: str) -> None:
        """In the thread of the topic's post, if there is one."""
        if first := self._posted(topic):
            self.post(topic.about(event), layout.remark(text), first)

    def conclude(self, topic: Topic, message: Message) -> None:
        """Gives the topic's post, if there is one, its last form."""
        if posted := self._posted(topic):
            write = Write(action=f"edit a post in {self._name}", content=message.text)
            self._effects.repeatable(
                ("slack", topic, "last"), write, lambda: self.chat.replace(posted, message)
            )

    def _posted(self, topic: Topic) -> Posted | None:
        return self._effects.recall(("slack", topic), Posted)
