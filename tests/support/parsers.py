"""Everything that reads text from outside, a row each."""

import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from citriage.config import parse_config
from support import readers, samples
from support.reviews import TOKEN
from support.slack import click
from support.workflows import job, workflow

BUTTON = {"action_id": "amend", "value": "a1 b2"}
BUTTONS = {
    "channel": "C1",
    "blocks": [
        {"type": "actions", "elements": [BUTTON]},
        {"type": "input", "block_id": "note", "element": {"action_id": "note"}},
    ],
}


class Parser(NamedTuple):
    name: str
    read: Callable[[bytes], object]
    samples: list[bytes]
    inputs: int = 4_000
    """Fewer for one that is slow."""


def parsers(folder):
    literals, manual, project_files = samples.literals, samples.manual, samples.project_files
    logs, pages = samples.logs(), samples.files("docs/*.md")
    shop, prose = (
        readers.Shop(folder / "shop"),
        [line for page in pages for line in page.splitlines() if line],
    )
    secrets = [*literals("logs review", r"(?i)token|passw|secret|key|://"), f"token={TOKEN}".encode()]
    node = literals("*", r'ependencies":|catalogs?:|overrides:')
    return [
        Parser("logs", partial(readers.log, folder / "a.log"), logs, 4_000),
        Parser("logs, packed", partial(readers.log, folder / "a.log"), samples.packed(logs[0][:200]), 3_000),
        Parser("logs, on standard input", partial(readers.piped_log, folder / "a.log"), logs, 200),
        Parser("redaction", readers.redaction, secrets, 15_000),
        Parser("fingerprints", readers.message, logs),
        *(
            Parser(f"source rules, {suffix}", partial(readers.source, suffix, found[0]), found, 250)
            for suffix in ("py", "js", "ts", "go", "rs", "java")
            if (found := project_files(rf"\.{suffix}$"))
        ),
        Parser("policy", readers.policy, literals("gate", r"^[\w.!*/-]+/[\w.*/-]*$"), 2_000),
        Parser(
            "manifests and locks", readers.manifests, literals("gate", r"(?s)\n.*(==|\d\.\d|depend)"), 400
        ),
        Parser("patches", shop.judge, shop.patches, 200),
        Parser("review's diff and SARIF", shop.review, project_files(r"\.py$") + secrets, 80),
        Parser("diagnostics", readers.diagnostics, logs[:28] + literals("review", r":\d")),
        Parser(
            "ask's cutters", readers.cutters, [page[:3000] for page in pages] + project_files(r"\.(py|rs)$")
        ),
        Parser("ask's query", readers.searcher(folder / "index", pages[:2]), prose, 2_000),
        Parser("escaping", readers.escaping, prose, 8_000),
        Parser("workflows", shop.recipe, _workflows(), 400),
        Parser("tox.ini", readers.tox, literals("recipe", r"^commands\w* ="), 2_000),
        Parser("expressions", readers.expression, literals("recipe", r"\$\{\{|&&|==|fromJSON"), 3_000),
        Parser(
            "shell",
            readers.script,
            manual("sh") + literals("recipe", r"[|$&]"),
        ),
        Parser("citriage.toml", parse_config, manual("toml", r"\[(checks|policy)\]")),
        Parser(
            "operator's file",
            partial(readers.operator, folder / "o.toml"),
            manual("toml", "repositories"),
        ),
        Parser(
            "plan files",
            partial(readers.plan, folder / "p.toml"),
            manual("toml", r"\[task"),
        ),
        Parser("webhooks", readers.webhook, shop.deliveries()),
        Parser(
            "Slack's clicks",
            readers.slack_click,
            [json.dumps(click(BUTTONS, "amend", "U0ANN", "Less")).encode()],
        ),
        Parser(
            "requirements",
            partial(readers.ranges, readers.PYTHON),
            literals("*", r"(?s)\w(==|>=)\d.*\n"),
            600,
        ),
        Parser(
            "node ranges",
            partial(readers.ranges, readers.NODE),
            node,
            600,
        ),
        Parser("JUnit", readers.junit, literals("checks", "<testcase"), 2_000),
        Parser("agent files", readers.role, samples.files("src/citriage/agents/roles/*.md"), 300),
    ]


def _workflows():
    steps = [job(text.decode()) for text in samples.literals("recipe", r"^\s*- (run|uses|name):")]
    jobs = [
        workflow(text.decode())
        for text in samples.literals("recipe", r"^\s*[\w-]+:\n\s+(runs-on|uses|strategy)")
    ]
    return [text.encode() for text in steps + jobs] + samples.manual("yaml", "jobs:")
