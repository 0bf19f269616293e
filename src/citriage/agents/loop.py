"""The agent loop: check the budget, ask the model, run its tools, record the result."""

from collections.abc import Sequence
from itertools import count
from time import sleep
from typing import TypeVar

from pydantic import ValidationError

from citriage.agents import prices
from citriage.agents.budget import Budget, Cost
from citriage.agents.model import Json, Model, ModelFault, NoAnswer, Reply
from citriage.agents.role import Role, load_role
from citriage.agents.tools import Tool, use
from citriage.errors import InputError
from citriage.frozen import Frozen, digest
from citriage.logs.redact import redact
from citriage.state.store import Store

Output = TypeVar("Output", bound=Frozen)

ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 60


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
        role = load_role(agent)
        if role.output != output.__name__:
            raise InputError(f"the agent {agent} must have `output: {output.__name__}`, not {role.output}")
        granted = {tool.name: tool for tool in tools if tool.name in role.tools}
        request = self._opening(role, redact(prompt), output, granted)
        talk = f"{self._key}/talks/{agent}-{digest(node, request)}"
        for number in range(role.max_turns):
            turn = self._turn(f"{talk}/{number}", node or agent, request, granted)
            if turn.reply.stop_reason not in ("tool_use", "pause_turn"):
                return _answer(agent, turn.reply, output)
            request["messages"].append({"role": "assistant", "content": turn.reply.content})
            if turn.results:
                request["messages"].append({"role": "user", "content": turn.results})
        raise NoAnswer(f"the {agent} had no answer after {role.max_turns} turns")

    def _opening(self, role: Role, prompt: str, output: type[Frozen], tools: dict[str, Tool]) -> Json:
        shape = {"type": "json_schema", "schema": self._model.schema(output.model_json_schema())}
        request = {
            "model": role.model,
            "max_tokens": role.max_tokens,
            "system": role.instructions,
            "output_config": {"effort": role.effort, "format": shape},
            "messages": [{"role": "user", "content": prompt}],
        }
        if tools:
            request["tools"] = [tool.describe() for tool in tools.values()]
            request["cache_control"] = {"type": "ephemeral"}  # each turn resends all those before it
        return request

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
