"""Anthropic's own search and fetch tools. They run at the service: nothing here opens a connection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citriage.agents.model import Json

PAGE_TOKENS = 10_000
# These versions run no code at the service, so each result is returned as it was read.
TOOLS: dict[str, Json] = {
    "web_search": {"type": "web_search_20250305", "max_uses": 1},
    "web_fetch": {"type": "web_fetch_20250910", "max_uses": 2, "max_content_tokens": PAGE_TOKENS},
}
RESULT_TOKENS = {"web_search": 45_000, "web_fetch": 45_000}
"""Allowed for one result: the most that fits the default caps. Only the context window truly bounds one."""
SAMPLINGS = 10
"""How often the service lets the model read the whole conversation within one request."""


class Page(NamedTuple):
    url: str
    text: str


def web_tools(names: Sequence[str], domains: Sequence[str]) -> list[Json]:
    within = {"allowed_domains": list(domains)} if domains else {}
    return [{"name": name, **tool, **within} for name, tool in TOOLS.items() if name in names]


def fetched_pages(content: Sequence[Json]) -> Iterator[Page]:
    """Those that came as text: a quotation cannot be checked against a PDF."""
    for result in (block["content"] for block in content if block.get("type") == "web_fetch_tool_result"):
        if result["type"] == "web_fetch_result" and result["content"]["source"]["type"] == "text":
            yield Page(result["url"], result["content"]["source"]["data"])
