"""A scripted stand-in for the Messages API. It proves wiring, never the quality of answers."""

import json
import threading
from itertools import count

from citriage.agents.budget import Budget, Cap
from citriage.agents.loop import Agents
from citriage.state.folder import local_store
from support.loopback import Loopback, Response

KEY = "stand-in-key-0123456789"
_ids = count()


def message(content, stop_reason, **usage):
    thinking = {"type": "thinking", "thinking": "", "signature": f"signature-{next(_ids)}"}
    return {"content": [thinking, *content], "stop_reason": stop_reason, "usage": usage}


def answer(**fields):
    """A final, structured answer."""
    return message([{"type": "text", "text": json.dumps(fields)}], "end_turn")


def call(name, **arguments):
    """A turn that uses one tool."""
    return message(
        [{"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": arguments}], "tool_use"
    )


def browsed(pages, stop_reason="end_turn"):
    """A turn in which the service searched once, and fetched these texts by URL."""
    content = []
    for url, text in pages.items():
        use = {
            "type": "server_tool_use",
            "id": f"srvtoolu_{next(_ids)}",
            "name": "web_fetch",
            "input": {"url": url},
        }
        document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": text}}
        result = {"type": "web_fetch_result", "url": url, "content": document}
        content += [use, {"type": "web_fetch_tool_result", "tool_use_id": use["id"], "content": result}]
    return message(
        content, stop_reason, server_tool_use={"web_search_requests": 1, "web_fetch_requests": len(pages)}
    )


def error(status, text="scripted fault", **headers):
    return Response(status, {"type": "error", "error": {"type": "api_error", "message": text}}, headers)


class ScriptedClaude(Loopback):
    """`ScriptedClaude(Classification=[answer(...)], Fix=[call(...), answer(...)])`.

    A script is named for the agent's output type. It is a list, or a function of the request.
    An entry is a message, a `Response`, or a function of the request that gives either.
    """

    def __init__(self, **scripts):
        self.scripts = scripts
        self.requests, self.billed = [], []
        self._lock = threading.Lock()

    @property
    def env(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def asked(self, output):
        return [request for request in self.requests if _output(request) == output]

    def answer(self, http):
        request = json.loads(http.body)
        if http.headers.get("authorization") != f"Bearer {KEY}":
            return error(401, "invalid key")
        if fault := _fault(request):
            return error(400, fault)
        with self._lock:
            self.requests.append(request)
            script = self.scripts.get(_output(request), [])
            entry = (
                script
                if callable(script)
                else script.pop(0)
                if script
                else error(400, "the script has ended")
            )
        reply = entry(request) if callable(entry) else entry
        if isinstance(reply, Response):
            return reply
        usage = {"input_tokens": len(http.body) // 4, "output_tokens": 50} | reply["usage"]
        self.billed.append((request["model"], usage))
        head = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": request["model"]}
        return Response(body=head | reply | {"usage": usage})


def agents_for(claude, usd=5, tokens=2_000_000):
    """The real loop and the real SDK, aimed at the stand-in."""
    from citriage.agents.claude import Claude

    budget = Budget(local_store(), [Cap("this run's", "runs/test/spend", usd, tokens)])
    return Agents(Claude(KEY, claude.url), budget, local_store(), "runs/test")


def _output(request):
    """An agent that browses has no format: what it gives is the pages that it fetched."""
    shape = request["output_config"].get("format")
    return shape["schema"]["title"] if shape else "Pages"


def _fault(request):
    """What the real service answers with a 400."""
    last = request["messages"][-1]
    if {"temperature", "top_p", "top_k"} & request.keys():
        return "sampling parameters are not supported"
    if request.get("tool_choice", {}).get("type") in ("any", "tool"):
        return "forced tool choice is not supported"
    if last["role"] == "assistant" and "server_tool_use" not in json.dumps(last):
        return "prefill is not supported"
    if '"oneOf"' in json.dumps(request["output_config"]):
        return "oneOf is not supported"
    return None
