"""What a model call can cost at worst, and what it did cost."""

import json
from typing import Any

from genai_prices import Usage, calc_price, extract_usage

from citriage.agents import web
from citriage.agents.budget import Cost
from citriage.errors import InputError

HIDDEN_PROMPT_TOKENS = 2_000  # the service adds its own text for tools and for structured output


def worst_case(request: dict[str, Any]) -> Cost:
    """A token is at least one byte, and the dearest input is input written to the cache."""
    sent = len(json.dumps(request, ensure_ascii=False).encode()) + HIDDEN_PROMPT_TOKENS
    uses = {tool["name"]: tool["max_uses"] for tool in request.get("tools", ()) if "max_uses" in tool}
    written = request["max_tokens"]
    if uses:  # each sampling at the service reads the request, the results and the reply so far
        results = sum(count * web.RESULT_TOKENS[name] for name, count in uses.items())
        sent, written = web.SAMPLINGS * (sent + results + written), web.SAMPLINGS * written
    searches = {"web_searches": uses["web_search"]} if "web_search" in uses else {}
    usage = Usage(input_tokens=sent, cache_write_tokens=sent, output_tokens=written, **searches)
    return _price(usage, request["model"])


def actual(model: str, usage: dict[str, Any]) -> Cost:
    return _price(extract_usage({"model": model, "usage": usage}, provider_id="anthropic").usage, model)


def check_priced(model: str) -> None:
    _price(Usage(input_tokens=1), model)


def _price(usage: Usage, model: str) -> Cost:
    try:
        usd = calc_price(usage, model, provider_id="anthropic").total_price
    except LookupError as error:
        raise InputError(f"no price is known for the model {model!r}, so no spend cap could hold") from error
    return Cost(tokens=int(usage.input_tokens or 0) + int(usage.output_tokens or 0), usd=float(usd))
