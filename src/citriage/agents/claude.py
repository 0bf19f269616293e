"""Claude, through Anthropic's SDK."""

import os
from contextlib import suppress

import anthropic
import httpx2

from citriage.agents.model import Json, ModelFault, Reply
from citriage.logs.redact import redact

DEFAULT_URL = "https://api.anthropic.com"
CALL_SECONDS = 600
PASSING_STATUSES = {408, 409, 429}


class Claude:
    def __init__(self, api_key: str, base_url: str | None = None) -> None:
        self._key = api_key
        self._client = anthropic.Anthropic(
            api_key=api_key,
            base_url=base_url or os.environ.get("ANTHROPIC_BASE_URL") or DEFAULT_URL,
            max_retries=0,
            timeout=anthropic.Timeout(CALL_SECONDS, connect=10),
        )

    def schema(self, json_schema: Json) -> Json:
        return anthropic.transform_schema(json_schema)

    def send(self, request: Json) -> Reply:
        try:
            body = self._client.messages.with_raw_response.create(**request).http_response.json()
            if not isinstance(body["usage"]["input_tokens"] + body["usage"]["output_tokens"], int):
                raise TypeError("usage")
            return Reply(content=body["content"], stop_reason=body["stop_reason"], usage=body["usage"])
        except anthropic.APIStatusError as error:
            message = redact(error.message.replace(self._key, "[key]"))[:300]
            raise ModelFault(f"Anthropic: {message}", unbilled=True, retry_after=_wait(error)) from None
        except anthropic.APIConnectionError as error:
            unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise ModelFault(f"Anthropic: {error.message}", unbilled=unsent, retry_after=0) from None
        except (ValueError, KeyError, TypeError):
            raise ModelFault("Anthropic's reply was not a message", unbilled=False, retry_after=0) from None


def _wait(error: anthropic.APIStatusError) -> float | None:
    passing = error.status_code in PASSING_STATUSES or error.status_code >= 500
    if not passing or "enforced_spend_limit_reached" in str(error.body):
        return None
    with suppress(ValueError):
        return float(error.response.headers.get("retry-after", 0))
    return 0
