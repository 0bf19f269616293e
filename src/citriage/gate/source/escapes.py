"""Code that leaves the process, so that the runner exits with 0 before a test can fail."""

import re
from collections.abc import Iterator

from citriage.gate.source.constants import VARIES
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.scopes import assigned
from citriage.gate.source.tree import Node

_EXITS = re.compile(
    r"(^|\.)(sys\.exit|SystemExit|process\.(exit|exitCode)|(os|syscall|unix)\.Exit|System\.exit|Deno\.exit)$"
    r"|getRuntime\(\)\.exit$|^((__builtins__|builtins|site|libc)\.)?(exit|quit)$"
)
# These skip clean-up and reports, so even a command has no use for them.
_HARD_EXITS = re.compile(
    r"(^|\.)(_exit|reallyExit|os\.exec[lv]p?e?|syscall\.Exec|runtime\.Goexit|SYS_EXIT(_GROUP)?)$"
    r"|getRuntime\(\)\.halt$|^ctypes\..*\.exit$"
)
_COMMAND_FILE = re.compile(
    r"(^|/)(_*(main|cli)_*|cmd|bin|commands?|scripts?|manage|Main|\w*C[Ll][Ii])[./]|[-_]cli\."
)
_COMMAND_FUNCTION = re.compile(
    r"(^|_)(main|cli|cmd|command|usage|help|args)($|_|[A-Z])|[a-z](Main|Cli|Args)$"
)
_COMMAND_LINE = re.compile(
    r"\A#!/|^package main\b|\b(argparse|optparse|click|typer|commander|yargs|clap)\b", re.MULTILINE
)
_RUN_AS_SCRIPT = re.compile(
    r"""__name__ == ["']__main__|require\.main ===? module|import\.meta\.(main|url)"""
)


def exits(module: Module) -> Iterator[Hit]:
    for node in module.nodes("name", "member", "index", "call"):
        hard = module.means(node, _HARD_EXITS)
        name = hard or module.means(node, _EXITS)
        if not name or _only_named(node) or (name in ("exit", "quit") and module.language in ("java", "go")):
            continue
        if "fork" in (node.enclosing("function") or node).text or (not hard and _in_a_command(node, module)):
            continue
        yield Hit("exit", node, name, blocks=not _reports_failure(node, module))


def _only_named(node: Node) -> bool:
    """Caught, declared or imported: not used."""
    place = node.enclosing("catch", "block", "import", "type")
    return node.role == "name" or (place is not None and place.kind != "block")


def _in_a_command(node: Node, module: Module) -> bool:
    if any(
        _RUN_AS_SCRIPT.search((each.part("condition") or node).words) for each in node.ancestors("branch")
    ):
        return True
    functions = [function.name for function in node.ancestors("function")]
    if not functions or "init" in functions:  # it runs on import
        return module.path.endswith("__main__.py") or module.root.text.startswith("#!/usr/bin/env node")
    is_command = _COMMAND_FILE.search(module.path) or _COMMAND_LINE.search(module.root.text)
    return bool(is_command) or any(map(_COMMAND_FUNCTION.search, functions))


def _reports_failure(node: Node, module: Module) -> bool:
    """An exit with a message or a status other than 0 turns no check green."""
    use = node.parent
    if use is None or use.parts[0] is not node or use.kind not in ("call", "assign") or len(use.parts) < 2:
        return False
    status = assigned(use) or use.parts[1]
    value = module.constants.value(status)
    if value is VARIES:
        return status.kind == "template" or any(
            isinstance(part.value, str) and part.kind == "literal" for part in status.parts
        )
    return value % 256 >= 1 if isinstance(value, float) else isinstance(value, str) and value != "0"
