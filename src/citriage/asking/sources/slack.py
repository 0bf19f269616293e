"""The channels that the operator chose, each thread as one document."""

from collections.abc import Iterator, Sequence

from citriage.asking.index import Document, Index
from citriage.chat.model import Chat, Said
from citriage.errors import ServiceError
from citriage.frozen import digest

LATEST_MESSAGES = 500


class SlackSource:
    def __init__(self, chat: Chat | None, channels: Sequence[str]) -> None:
        self._chat = chat
        self._channels = {f"slack {channel}": channel for channel in channels}
        self.shelves: Sequence[str] = list(self._channels)

    def refresh(self, index: Index) -> int:
        """The messages are listed each time, so that what was edited or deleted is so here too."""
        if not self._chat:
            raise ServiceError("SLACK_BOT_TOKEN is not set")
        indexed = 0
        for shelf, channel in self._channels.items():
            known, threads = (
                index.versions(shelf),
                list(_threads(self._chat.history(channel, LATEST_MESSAGES))),
            )
            changed = [thread for thread in threads if known.get(thread.name) != thread.version]
            indexed += index.update(shelf, changed, known.keys() - {thread.name for thread in threads})
        return indexed


def _threads(messages: Sequence[Said]) -> Iterator[Document]:
    """A reply follows its thread's first message, and has the thread in its link's query."""
    threads: list[list[Said]] = []
    for said in messages:
        if threads and "?" in said.link:
            threads[-1].append(said)
        else:
            threads.append([said])
    for thread in threads:
        text = "\n\n".join(f"{said.author} on {said.at:%F}: {said.text}" for said in thread)
        yield Document(thread[0].link, digest(text), "talk", text)
