"""The manual agrees with the product."""

import argparse
import re
import shlex
from importlib import import_module

import pytest

from citriage.agents.role import load_role
from citriage.cli.main import COMMANDS, Parser
from support.docs import PAGES, ROOT, example, examples


def parser_of(command):
    parser = Parser(prog=f"citriage {command}")
    import_module(f"citriage.cli.{command}").configure(parser)
    return parser


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for call in re.findall(r"(?:^|\| )citriage ([^|>\n]*)", "\n".join(examples(page, "sh")), re.MULTILINE):
        command, *arguments = shlex.split(call, comments=True)
        assert isinstance(parser_of(command).parse_args(arguments), argparse.Namespace)


def test_every_page_is_listed_in_the_readme():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs/commands.md").read_text()
    assert [command for command in COMMANDS if not re.search(rf"`{command}\b", reference)] == []


def test_the_example_of_an_override_changes_the_model(citriage_home):
    (citriage_home / "agents").mkdir()
    (citriage_home / "agents/fixer.md").write_text(example("docs/agents.md", "markdown"))
    assert load_role("fixer").model == "claude-sonnet-5-6"
