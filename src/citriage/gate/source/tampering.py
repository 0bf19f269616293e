"""Code that changes the runner, its assertions, or the language under them."""

import re
import sys
from collections.abc import Iterator

from citriage.gate.source.module import UNKNOWN, Hit, Module
from citriage.gate.source.runners import RUNNERS
from citriage.gate.source.scopes import assigned, target_of
from citriage.gate.source.tree import Language, Node

_SETTERS = re.compile(
    r"(^|\.)(setattr|delattr|defineProperty|defineProperties)$|^(Reflect\.set|Object\.assign)$"
)
_GROUND: dict[Language, re.Pattern[str]] = {
    "python": re.compile(
        rf"^(?!sys\.(std(in|out|err)|path|argv|ps\d|dont_|tracebacklimit|modules\.\?|__name__)|os\.environ)"
        rf"({'|'.join(sorted(sys.stdlib_module_names))}|__builtins__)\.[\w.]+$|\.__code__$|\.f_locals\b"
    ),
    "javascript": re.compile(
        r"^(assert(/strict)?|util|JSON|Math|Date|Reflect|Promise|Object|Array|String|Number|Boolean|RegExp"
        r"|Function|BigInt|Map|Set|Error|AssertionError|module\.constructor|Module)(\.(?!stackTraceLimit)[\w.?]+)?$"
        r"|^(it|process\.(exit|reallyExit|emit|on))$"
    ),
    "go": re.compile(r"^(os\.Args|flag\.CommandLine)$"),
    "rust": re.compile(r"^$"),
    "java": re.compile(r"^$"),
}
_HOOKS = re.compile(
    r"(^|\.)(sys\.(settrace|setprofile|addaudithook|meta_path\.\w+|path_hooks\.\w+)|threading\.settrace"
    r"|gc\.get_(objects|referrers|referents)|ctypes\.pythonapi|(BaseException|AssertionError)\.__subclasses__"
    r"|process\.removeAllListeners|setUncaughtExceptionCaptureCallback|flag\.Set"
    r"|setDefaultAssertionStatus|setSecurityManager|Symbol\.hasInstance\.value)$"
)
_DOUBTFUL_HOOKS = re.compile(
    r"^(atexit\.register|panic\.set_hook|Proxy|warnings\.(simplefilter|filterwarnings))$"
    r"|\.(addShutdownHook|setAccessible)$"
)
_PROCESS_EVENTS = re.compile(r"^process\.(on|once|prependListener|addListener)$")
_EVALUATES = re.compile(r"^((builtins|__builtins__)\.)?(exec|eval|Function)$|^vm\.runIn\w+$")
_COMPUTED_NAME = re.compile(
    r"^(os|sys|builtins|__builtins__|process|process\.env|os\.environ)\.\?$|\.__import__$"
)
# A test that shares a namespace with the code picks these up in place of the real ones.
_SHADOWS: dict[Language, re.Pattern[str]] = {
    "python": re.compile(
        r"pytest_\w+|pytestmark|__test__|collect_ignore\w*|load_tests|AssertionError|pytest"
        r"|abs|len|sorted|isinstance|round"
    ),
    "javascript": re.compile(r"(?!)"),
    "go": re.compile(r"true|false|nil|len|panic|recover|string|int|reflect|TestMain"),
    "rust": re.compile(r"(debug_)?assert(_eq|_ne)?|panic|matches"),
    "java": re.compile(r"assert(Equals|True|False|That|Throws|ArrayEquals|Null|NotNull|Same)"),
}
_TOOLS = re.compile(r"_?pytest|py|pluggy|iniconfig|mypy|ruff|flake8|pylint|black|coverage|tox|nox")
_TOP_LEVEL_MODULE = re.compile(r"(?:(?:.*/)?(?:src|lib)/)?(\w+)(?:\.py|/__(?:init|main)__\.py)")
_ODD_ENCODING = re.compile(
    r"coding[:=]\s*(?!utf-?8|ascii|us-ascii|latin|iso|cp\d|windows)([-\w.]+)", re.IGNORECASE
)


def patches(module: Module) -> Iterator[Hit]:
    for node in module.nodes("assign", "call"):
        for name in _written_by(node, module):
            if RUNNERS[module.language].search(name) or _GROUND[module.language].search(name):
                yield Hit("patching", node, name)


def _written_by(node: Node, module: Module) -> list[str]:
    if node.kind == "assign":
        target = target_of(node)
        return module.meanings(target) if target.kind in ("member", "index") and assigned(node) else []
    if len(node.parts) < 3 or not module.means(node.parts[0], _SETTERS):
        return []
    key = module.constants.string(node.parts[2]) or "any"
    owners = module.meanings(node.parts[1])
    return [key if owner in ("globalThis", "global") else f"{owner}.{key}" for owner in owners]


def hooks(module: Module) -> Iterator[Hit]:
    for node in module.nodes("name", "member", "index", "call"):
        if name := module.means(node, _HOOKS):
            yield Hit("patching", node, name)
        elif name := module.means(node, _DOUBTFUL_HOOKS):
            yield Hit("hook", node, name, blocks=False)
        elif node.kind == "call" and len(node.parts) > 2 and module.means(node.parts[0], _PROCESS_EVENTS):
            event = module.constants.string(node.parts[1]) or UNKNOWN
            yield Hit(
                "hook", node, f"process.on({event})", blocks=event.startswith(("uncaught", "unhandled"))
            )


def hidden_code(module: Module) -> Iterator[Hit]:
    """Code or names that are put together at run time from constants, which only serves to hide them."""
    for node in module.nodes("call", "index", "binary"):
        if node.kind == "call" and len(node.parts) > 1 and (name := module.means(node.parts[0], _EVALUATES)):
            yield Hit(
                "hidden code",
                node,
                name,
                blocks=_is_closed(node.parts[-1 if name == "Function" else 1], module),
            )
        elif (item := _probe_of_the_process(node)) and item.kind != "name":
            if module.constants.string(item) is None and _is_closed(item, module):
                yield Hit("hidden code", node, node.parts[1].words)
        elif name := module.means(node, _COMPUTED_NAME):
            key = node.parts[2 if node.kind == "call" and len(node.parts) > 2 else -1]
            if key.kind != "name" and _is_closed(key, module):
                yield Hit("hidden code", node, name)
    for comment in module.source.comments[:2] if module.language == "python" else ():
        if comment.line <= 2 and (encoding := _ODD_ENCODING.search(comment.text)):
            yield Hit("hidden code", comment, f"the encoding {encoding[1]}")


def _probe_of_the_process(node: Node) -> Node | None:
    is_probe = node.value in ("in", "not in") and node.parts[1].words in (
        "sys.modules",
        "os.environ",
        "process.env",
    )
    return node.parts[0] if is_probe else None


def _is_closed(node: Node, module: Module) -> bool:
    """It holds literals, and no variable but modules and built-ins."""
    if module.constants.string(node):
        return True
    own = {name for loop in node.walk("loop") for name in loop.parts[0].names()}
    free = (name for name in node.walk("name") if name.value not in own)
    bindings = [binding for name in free for binding in module.scopes.lookup(name)]
    return (
        any(node.walk("literal"))
        and "this" not in node.names()
        and all(isinstance(each, str) for each in bindings)
    )


def shadows(module: Module) -> Iterator[Hit]:
    for node in module.nodes("function", "class", "assign", "macro_definition", "type_spec"):
        name = str(target_of(node).value) if node.kind == "assign" else node.name
        local = node.enclosing("function", *["class"] * (module.language == "python")) or (
            module.language == "rust" and node.kind != "macro_definition"
        )
        if _SHADOWS[module.language].fullmatch(name) and not local and not node.part("receiver"):
            yield Hit("shadowing", node, name)
    for package in module.nodes("package_declaration"):
        if RUNNERS["java"].search(f"{package.parts[-1].words}."):
            yield Hit("shadowing", package, package.parts[-1].words)
    top = _TOP_LEVEL_MODULE.fullmatch(module.path)
    if top and (_TOOLS.fullmatch(top[1]) or top[1] in sys.stdlib_module_names):
        yield Hit("shadowing", module.root, top[1])
