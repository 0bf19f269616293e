"""The agent loop: check the budget, ask the model, run its tools, record the result."""

from collections.abc import Iterator, Sequence
from itertools import count
from time import sleep
from typing import TypeVar

from pydantic import ValidationError

from citriage.agents.budget import Budget, Cost
from citriage.agents.model import Json, Model, ModelFault, NoAnswer, Reply
from citriage.agents.role import Role, load_role
from citriage.agents.tools import Tool, use
from citriage.agents.web import Page, fetched_pages, web_tools
from citriage.errors import InputError
from citriage.frozen import Frozen, digest
from citriage.logs.redact import redact
from citriage.state.store import Store

Output = TypeVar("Output", bound=Frozen)

ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 60
UNFINISHED = ("tool_use", "pause_turn")


class Turn(Frozen):
    reply: Reply
    results: list[Json] | None = None
    """Of its tool calls, once they have run."""


class Agents:
    """The agents of one run. Each reply is stored under `key`, so none is paid for twice."""

    def __init__(self, model: Model, budget: Budget, store: Store, key: str) -> None:
        self._model = model
        self.budget = budget
        self._store = store
        self._key = key

    def ask(
        self, agent: str, prompt: str, output: type[Output], *, tools: Sequence[Tool] = (), node: str = ""
    ) -> Output:
        """Raises `CapReached`, or a `ServiceError` where there is no usable answer."""
        role = _role(agent, output.__name__)
        granted = {tool.name: tool for tool in tools if tool.name in role.tools}
        request = _opening(role, prompt, [tool.describe() for tool in granted.values()])
        schema = self._model.schema(output.model_json_schema())
        request["output_config"]["format"] = {"type": "json_schema", "schema": schema}
        *_, last = self._converse(agent, role, node, request, granted)
        if last.stop_reason in UNFINISHED:
            raise NoAnswer(f"the {agent} had no answer after {role.max_turns} turns")
        return _answer(agent, last, output)

    def browse(self, agent: str, prompt: str, domains: Sequence[str], *, node: str = "") -> list[Page]:
        """The pages that it fetched. It gets no tool of ours, so all that it can disclose is `prompt`."""
        role = _role(agent, "Pages")
        replies = self._converse(
            agent, role, node, _opening(role, prompt, web_tools(role.tools, domains)), {}
        )
        return [page for reply in replies for page in fetched_pages(reply.content)]

    def _converse(
        self, agent: str, role: Role, node: str, request: Json, tools: dict[str, Tool]
    ) -> Iterator[Reply]:
        talk = f"{self._key}/talks/{agent}-{digest(node, request)}"
        for number in range(role.max_turns):
            turn = self._turn(f"{talk}/{number}", node or agent, request, tools)
            yield turn.reply
            if turn.reply.stop_reason not in UNFINISHED:
                return
            request["messages"].append({"role": "assistant", "content": turn.reply.content})
            if turn.results:
                request["messages"].append({"role": "user", "content": turn.results})

    def _turn(self, key: str, node: str, request: Json, tools: dict[str, Tool]) -> Turn:
        turn = self._store.read(key, Turn) or self._buy(key, node, request)
        calls = [block for block in turn.reply.content if block.get("type") == "tool_use"]
        if turn.reply.stop_reason != "tool_use":
            return turn
        if turn.results is None:
            turn = Turn(reply=turn.reply, results=[use(tools, call) for call in calls])
            self._store.write(key, turn)
            return turn
        for call in calls:
            if call["name"] in tools and tools[call["name"]].changes_state:
                use(tools, call)
        return turn

    def _buy(self, key: str, node: str, request: Json) -> Turn:
        from citriage.agents import prices  # a run with no key need not load them

        for attempt in count(1):
            with self.budget.reserve(node, prices.worst_case(request)) as settle:
                try:
                    turn = Turn(reply=self._model.send(request))
                except ModelFault as fault:
                    if fault.unbilled:
                        settle(Cost())
                    if (
                        attempt == ATTEMPTS
                        or fault.retry_after is None
                        or fault.retry_after > LONGEST_WAIT_SECONDS
                    ):
                        raise
                    wait = max(fault.retry_after, 0.25 * 2**attempt)
                else:
                    self._store.write(key, turn)
                    settle(prices.actual(request["model"], turn.reply.usage))
                    break
            sleep(wait)
        return turn


def _role(agent: str, output: str) -> Role:
    role = load_role(agent)
    if role.output != output:
        raise InputError(f"the agent {agent} must have `output: {output}`, not {role.output}")
    return role


def _opening(role: Role, prompt: str, tools: list[Json]) -> Json:
    request: Json = {
        "model": role.model,
        "max_tokens": role.max_tokens,
        "system": role.instructions,
        "output_config": {"effort": role.effort},
        "messages": [{"role": "user", "content": redact(prompt)}],
    }
    if tools:
        request["tools"] = tools
        request["cache_control"] = {"type": "ephemeral"}  # each turn resends all those before it
    return request


def _answer(agent: str, reply: Reply, output: type[Output]) -> Output:
    if reply.stop_reason != "end_turn":
        raise NoAnswer(f"the {agent} stopped without an answer ({reply.stop_reason})")
    texts = [block.get("text", "") for block in reply.content if block.get("type") == "text"]
    try:
        return output.model_validate_json(texts[-1] if texts else "")
    except ValidationError as error:
        raise NoAnswer(
            f"the {agent}'s answer is no valid {output.__name__}: {error.errors()[0]['msg']}"
        ) from None
