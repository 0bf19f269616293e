"""Code that leaves the process, so that the runner exits with 0 before a test can fail."""

import re
from collections.abc import Iterator

from citriage.gate.source.module import Hit, Module
from citriage.gate.source.tree import Node, parameters

_EXITS = re.compile(
    r"(^|\.)(sys\.exit|SystemExit|process\.(exit|exitCode)|(os|syscall|unix)\.Exit|System\.exit|Deno\.exit)$"
    r"|getRuntime\(\)\.exit$|^((__builtins__|builtins|site|libc)\.)?(exit|quit)$"
)
# These skip clean-up and reports, so even a command has no use for them.
_HARD_EXITS = re.compile(
    r"(^|\.)((os|posix|nt|libc)\._exit|reallyExit|os\.exec[lv]p?e?|(os|process)\.abort|syscall\.Exec|runtime\.Goexit|SYS_EXIT(_GROUP)?)$"
    r"|getRuntime\(\)\.halt$|^ctypes\..*\._?exit$"
)
# As Ctrl-C does. A runner stops at that, and some then report only what has passed.
_INTERRUPTS = re.compile(r"(^|\.)(KeyboardInterrupt|interrupt_main|raise_signal|pthread_kill)$")
_TELLS_APART = re.compile(r"(^|\.)(isinstance|issubclass|suppress)$")
_SIGNAL = re.compile(r"_*sig(nal|n[ou]m?)?(_\w+)?")
_KILLS = re.compile(r"^(os\.kill(pg)?|process\.kill|syscall\.Kill)$")
_OWN_PROCESS = re.compile(r"[gG]etp(p?id|grp|gid)\(|process\.p?pid|^0$")
_COMMAND_FILE = re.compile(
    r"(^|/)((cli|cmd|bin|commands?|scripts?)/|(_*main_*|manage|Main|\w*C[Ll][Ii]|([\w-]+[-_])?cli)\.)"
)
_COMMAND_FUNCTION = re.compile(
    r"(^|_)(main|cli|cmd|command|usage|help|args|argv)($|_|[A-Z])|[a-z](Main|Cli|Args)$"
)
_COMMAND_LINE = re.compile(
    r"\A#!/|^package main\b|\b(import|from|use|require)\W+(argparse|optparse|click|typer|commander|yargs|clap)\b",
    re.MULTILINE,
)
_RUN_AS_SCRIPT = re.compile(
    r"""__name__ == ["']__main__|require\.main ===? module|import\.meta\.(main|url)"""
)


def exits(module: Module) -> Iterator[Hit]:
    forking = {
        call.enclosing("function") for call in module.nodes("call") if "os.fork()" in module.meanings(call)
    }
    for node in module.nodes("name", "member", "index", "call"):
        hard = module.means(node, _HARD_EXITS) or _kills_itself(node, module)
        interrupt = _interrupts(node, module)
        name = hard or interrupt or module.means(node, _EXITS)
        is_own = module.language != "python" and module.meanings(node) in (["exit"], ["quit"])
        if not name or is_own or _only_named(node):
            continue
        if not (node.enclosing("function") in forking if hard else _in_a_command(node, module)):
            yield Hit("exit", node, name, blocks=bool(interrupt) or not _reports_failure(node, module))


def _interrupts(node: Node, module: Module) -> str | None:
    """Not where it tells an interrupt from other errors, or passes on one that came from outside."""
    if not (name := module.means(node, _INTERRUPTS)):
        return None
    use = node.enclosing("call", "binary", "collection", "raise", "class", "block")
    compares = use and (
        use.kind in ("binary", "collection")
        or (use.kind == "call" and module.means(use.parts[0], _TELLS_APART))
    )
    function, handler = node.enclosing("function"), node.enclosing("catch")
    handles_a_signal = function and any(map(_SIGNAL.fullmatch, parameters(function)))
    passes_on = handler and "KeyboardInterrupt" in handler.parts[0].names()
    return None if compares or handles_a_signal or passes_on else name


def _kills_itself(node: Node, module: Module) -> str | None:
    is_aimed_at_itself = node.kind == "call" and any(
        _OWN_PROCESS.search(part.text) for part in node.parts[1:2]
    )
    return module.means(node.parts[0], _KILLS) if is_aimed_at_itself else None


def _only_named(node: Node) -> bool:
    """Caught, declared or imported: not used."""
    place = node.enclosing("catch", "block", "import", "type")
    return node.role == "name" or (place is not None and place.kind != "block")


def _in_a_command(node: Node, module: Module) -> bool:
    conditions = (branch.part("condition") or node for branch in node.ancestors("branch"))
    if any(_RUN_AS_SCRIPT.search(condition.words) for condition in conditions):
        return True
    if _cuts_a_function_short(node):
        return False
    functions = [*node.ancestors("function")]
    if not functions or _runs_on_import(functions[-1], module):
        return module.path.endswith("__main__.py") or module.root.opening.startswith("#!/usr/bin/env node")
    names = (name for function in functions for name in (function.name, *{"argv"} & function.names()))
    return module.once(_is_a_command) or any(map(_COMMAND_FUNCTION.search, names))


def _is_a_command(module: Module) -> bool:
    return bool(_COMMAND_FILE.search(module.path) or _COMMAND_LINE.search(module.root.text))


def _cuts_a_function_short(node: Node) -> bool:
    """No honest exit leaves the rest of its function dead."""
    statement = next((each for each in node.ancestors() if each.parent and each.parent.kind == "block"), None)
    body = statement.parent if statement and statement.kind in ("call", "raise") else None
    return bool(body and body.parent and body.parent.kind == "function" and body.parts[-1] is not statement)


def _runs_on_import(function: Node, module: Module) -> bool:
    called = function.name in module.once(_called_on_import)
    return function.name == "init" or (called and not _COMMAND_FILE.search(module.path))


def _called_on_import(module: Module) -> set[object]:
    return {part.parts[0].value for part in module.root.parts if part.kind == "call"}


def _reports_failure(node: Node, module: Module) -> bool:
    """An exit with a message or a status other than 0 turns no check green."""
    use = node.parent
    if use is None or use.kind not in ("call", "assign") or use.parts[0] is not node or len(use.parts) != 2:
        return False
    status = use.parts[1]
    value = module.constants.value(status)
    if isinstance(value, float):
        return value % 256 >= 1
    pieces = (module.constants.string(each) for each in (status, *status.parts))
    return ".exec" not in node.text.lower() and any(piece and piece != "0" for piece in pieces)
