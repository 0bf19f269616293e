"""A small documented project, and scripted answers that quote what they are shown."""

import json
import re

from citriage.asking.library import Library, local_sources
from citriage.state.folder import local_store
from citriage.workspace.repository import Repository
from support.claude import answer

QUESTION = "How long are carts kept?"
KEPT = "A cart is kept for 30 days"
HANDBOOK = {
    "docs/carts.md": f"# Carts\n\nEach customer has one.\n\n{KEPT}\nafter its last change.\n",
    "docs/shipping.md": "# Shipping\n\nParcels leave the warehouse on weekdays.\n",
    "src/expiry.py": "def expire_carts():\n    return delete_older_than(days=14)  # carts are kept for 14 days\n",
    **{f"docs/other{number}.md": f"# Other {number}\n\nNothing of note.\n" for number in range(8)},
}


def library_of(repo, **further):
    repository = Repository.open(repo.path)
    return Library(repository, local_sources(local_store(), repository) | further)


def prompt_of(request):
    return request["messages"][0]["content"]


def shown(request):
    """The passages in a request."""
    return [json.loads(line) for line in re.findall(r'^\{"number".*', prompt_of(request), re.MULTILINE)]


def quotation(request, words):
    """Of the passage that holds the words; where none does, it is invented."""
    holders = (passage["number"] for passage in shown(request) if words in passage["text"])
    return {"passage": next(holders, 1), "quote": words}


def claiming(*quotes):
    """A reply with one claim for each quotation."""
    return lambda request: answer(
        claims=[{"statement": f"So: {quote}.", "quotations": [quotation(request, quote)]} for quote in quotes]
    )


def routing(*queries, sources=()):
    return lambda _: answer(sources=sources, queries=queries)


def checking(*, follows=True, agreeing=(), disagreeing=()):
    return lambda request: answer(
        follows=follows,
        agreeing=[quotation(request, words) for words in agreeing],
        disagreeing=[quotation(request, words) for words in disagreeing],
    )
