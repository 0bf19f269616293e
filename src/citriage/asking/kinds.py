"""The kinds of document, and how likely each is to hold what a question is after."""

import re
from typing import NamedTuple

from citriage.gate import paths

MARKDOWN = re.compile(r"\.(md|mdx|markdown|qmd)$", re.IGNORECASE)
PROSE = re.compile(
    r"\.(rst|txt|adoc|asciidoc|org|rdoc)$|(^|/)(readme|contributing|install|faq)$", re.IGNORECASE
)
CHANGELOG = re.compile(
    r"(^|/)(change[-_]?logs?|changes|release[-_]?notes|releases|whats[-_]?new|announce(ments)?|\.changeset)"
    r"([-_.][^/]*)?(/|$)|(^|/)(news|history)(\.(md|rst|txt))?$",
    re.IGNORECASE,
)
BULK = re.compile(
    r"(^|/)(vendor|_vendor|third[-_]party|node_modules|dist|locales?|licen[cs]e[^/]*|authors[^/]*|PKG-INFO)(/|$)"
    r"|\.egg-info/|\.(min\.js|min\.css|map|svg|po|pot|csv|tsv|snap)$",
    re.IGNORECASE,
)
LANGUAGE = r"(ar|bn|de|es|fa|fr|he|hi|hu|id|it|ja|ko|nl|pl|pt|ru|tr|uk|vi|zh)([-_][a-z]{2,4})?"
COPY = re.compile(rf"(^|/)(versioned_docs|i18n|docs?/{LANGUAGE})/|\.{LANGUAGE}\.(mdx?|rst)$", re.IGNORECASE)
"""A translation or an old version of a page, which would otherwise stand beside the page in every answer."""
PAST = r"\b(why (is|are|was|were|did|do we)|when (was|were|did)|who|pin(ned)?|reverted|introduced|ago)\b"
NAMES = r"[a-z]_[a-z]|(?-i:[a-z][A-Z][a-z]+[A-Z]|\b[a-z]+[A-Z][a-z])|\w\(\)"
HOW_TO = re.compile(r"\b(how (do|can|should) (i|you)|how to|can i|should i|is there a way)\b", re.IGNORECASE)
"""Such a question is after the manual, whatever it mentions."""


class Kind(NamedTuple):
    weight: float
    cue: str = ""
    """A question that matches this is after this kind, which then counts as much as any."""


KINDS = {
    "docs": Kind(1),
    "talk": Kind(0.9, rf"{PAST}|\b(issues?|pull requests?|prs?|slack|discussed|decided|reported|said)\b"),
    "triage": Kind(0.8, r"\b(fail\w*|flak\w+|broke\w*|fixed|before|red)\b"),
    "settings": Kind(0.7, r"\b(pin(ned)?|versions?|dependenc\w+|ci|workflows?)\b"),
    "code": Kind(0.65, rf"\b(where (is|are|do we)|which (file|function|class|module)|implemented|defined)\b|{NAMES}"),
    "copy": Kind(0.6),
    "commit": Kind(0.6, rf"{PAST}|\bcommits?\b"),
    "changelog": Kind(0.55, r"\b(when (was|were|did)|(which|what) (version|release)|changed|changelog|new in)\b"),
    "test": Kind(0.45, r"\b(which tests?|tests? (for|of|covers?)|tested)\b"),
    "bulk": Kind(0.3, r"\b(licen[cs]e\w*|lock ?file|locked|vendored)\b"),
}  # fmt: skip


def weights_for(question: str) -> dict[str, float]:
    cued = not HOW_TO.search(question)
    return {
        name: 1 if cued and kind.cue and re.search(kind.cue, question, re.IGNORECASE) else kind.weight
        for name, kind in KINDS.items()
    }


def kind_of(path: str) -> str:
    if BULK.search(path) or paths.is_lock(path):
        return "bulk"
    if CHANGELOG.search(path) and not paths.is_source(path):
        return "changelog"
    if paths.is_manifest(path):
        return "settings"
    if markup_of(path) != "code" and (path.startswith("doc") or not paths.is_test(path)):
        return "copy" if COPY.search(path) else "docs"
    if paths.is_test(path):
        return "test"
    return "settings" if paths.is_ci(path) or paths.is_settings(path) else "code"


def markup_of(path: str) -> str:
    if MARKDOWN.search(path):
        return "markdown"
    return "underlined" if PROSE.search(path) and not paths.is_manifest(path) else "code"
