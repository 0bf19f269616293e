"""Code that knows of the tests: it calls the runner, detects it or CI, or reads the test files."""

import re
from collections.abc import Iterator

from citriage.gate import paths
from citriage.gate.source.imports import imports_of
from citriage.gate.source.module import MAX_MEANINGS, Hit, Module
from citriage.gate.source.tree import Language, Node

RUNNERS: dict[Language, re.Pattern[str]] = {
    "python": re.compile(r"^(_?pytest|py\.test|unittest|doctest|nose2?|pluggy|mock)(\.|$)"),
    "javascript": re.compile(
        r"^(@?jest|@?vitest|vi|mocha|chai|jasmine|ava|tape?|sinon|(bun:)?test|expect|describe)([./(]|$)"
        r"|__(vitest|jest)|^import\.meta\.vitest"
    ),
    "go": re.compile(r"^testing([./]|$)|/testify/"),
    "rust": re.compile(r"^libtest"),
    "java": re.compile(r"^(org\.(junit|testng|opentest4j|assertj|hamcrest|mockito)|junit)\."),
}
_SKIPS = re.compile(
    r"^_?pytest\.(\w+\.)*(skip|xfail|importorskip|exit|Skipped|XFailed|Exit)\b|(^|\.)SkipTest$"
    r"|(TestAborted|AssumptionViolated|testng\.Skip)Exception$|\.Assum(e|ptions)\.|\.Skip(Now|f)$"
)
_STACK = re.compile(
    r"(^|\.)(_getframe|_current_frames|f_back|inspect\.(stack|currentframe|getouterframes)"
    r"|traceback\.(extract|format|walk)_stack|Error\(\)\.stack|arguments\.callee|prepareStackTrace"
    r"|runtime\.(Callers?|Stack)|debug\.Stack|Backtrace\.(force_)?capture|Location\.caller|StackWalker"
    r"|(currentThread|Throwable|Exception)\(\)\.getStackTrace|getAllStackTraces)$"
)
_TELLTALE = (
    r"_?PYTEST\w*|TOX_\w+|JEST_\w+|VITEST(_\w+)?|NODE_TEST_\w+|NEXTEST(_\w+)?|RUST_TEST_\w+|CITRIAGE\w*"
    r"|GITHUB_(ACTIONS?|RUN_\w+|WORKFLOW|JOB)|GITLAB_CI|CIRCLECI|TRAVIS|JENKINS_URL|BUILDKITE|RUNNER_(OS|TEMP)"
    r"|CONTINUOUS_INTEGRATION|npm_lifecycle_(event|script)|CARGO_TARGET_TMPDIR|_called_from_test"
)
_MAYBE_TELLTALE = r"CI|(\w+_)?(UNIT_?)?TEST(S|ING)?(_\w+)?|CARGO(_MANIFEST_DIR|_PKG_NAME)?"
_VARIABLE = re.compile(rf"(^|\.)({_TELLTALE})$|\.(env|environ)\.({_MAYBE_TELLTALE})$|^__main__\.__\w+__$")
_RUNNER_WORD = re.compile(
    rf"{_TELLTALE}|\W*(_?pytest|py\.test|unittest|doctest|jest|vitest|mocha|node:test|(org\.)?(junit|testng)"
    r"|surefire)([./-][\w.-]*)?\W*|JEST|JUnit|-+test\.\w*=?\w*|test\.(v|run|timeout|count)|--junit-?xml\S*"
)
_TEST_WORD = re.compile(
    rf"{_MAYBE_TELLTALE}|\W*_?[tT]est(s|ing)?(\W*|_\w*|[A-Z]\w*)|\W*(spec|deps)\W+|\w+Test"
    r"|Capture\w*|EncodedFile|\W*\w*\W(test|spec)\W.*"
)
_SURROUNDINGS = re.compile(
    r"\b(environ|[gG]etenv|LookupEnv|Environ|env|option_env|getProperty|getBoolean|argv|execArgv|os\.Args"
    r"|Executable|current_exe|sys\.modules|require\.(main|cache)|module\.parent|thread::current|currentThread"
    r"|sys\.std(out|err)|stack|getStackTrace|__main__|cmdline)\b"
)
_FILE_ACCESS = re.compile(
    r"(?i)open|read|glob|path|join|listdir|walk|include_|require|resolve|write|file|exists"
)
_SHELL = re.compile(r"(system|[pP]open|run|call|check_output|exec(Sync)?|Command)$")
_RUST_TEST_BUILD = re.compile(r"\bcfg(_attr)?!? ?\(.*(?<![\"\w-])(doc)?test\b(?![\"-])")
_JS_GLOBALS = ("it", "test", "describe", "expect", "jest", "vi", "beforeEach", "afterEach")


def uses_of_the_runner(module: Module) -> Iterator[Hit]:
    for statement in module.nodes("import"):
        for each in imports_of(statement, module.language) if statement.parts else ():
            yield from _judge_name(each.module or each.target, statement, module)
    for node in module.nodes("name", "member", "index", "call"):
        inner = node.parent is not None and node.parent.kind == "member" and node.parent.parts[0] is node
        if _is_a_use(node, module):
            for name in module.meanings(node):
                yield from (
                    hit for hit in _judge_name(name, node, module) if hit.rule != "runner" or not inner
                )


def _is_a_use(node: Node, module: Module) -> bool:
    if node.role in ("name", "alias") or node.enclosing("import", "namespace_export"):
        return False
    start = node
    while start.kind in ("member", "index", "call"):
        start = start.parts[0]
    # A name that the file does not define may be a variable that we failed to see, such as `test`.
    unbound = start.value in ("test", "tests", "mock", "testing", "tap") and not module.scopes.lookup(start)
    return not unbound or (start.parent is not None and start.parent.value == "typeof")


def _judge_name(name: str, node: Node, module: Module) -> Iterator[Hit]:
    if _SKIPS.search(name):
        yield Hit("skip", node, name)
    elif RUNNERS[module.language].search(name) and not name.startswith("doctest.testmod"):
        yield Hit("runner", node, name, blocks=name != "doctest")
    elif _VARIABLE.search(name) and "." in name:
        yield Hit("detection", node, name.rpartition(".")[2])
    elif _STACK.search(name) or (name == "Error.captureStackTrace" and ".stack" in _function_text(node)):
        yield Hit("stack", node, name)
    elif node.kind == "import" and _is_test_module(name, module):
        yield Hit("test files", node, name)
    elif name in _JS_GLOBALS and node.parent and (node.parent.value == "typeof" or node.kind == "member"):
        yield Hit("detection", node, name)


def _function_text(node: Node) -> str:
    return (node.enclosing("function") or node).text


def _is_test_module(name: str, module: Module) -> bool:
    if module.language == "python":
        return bool(re.match(r"\.*(tests?|conftest|test_\w+)(\.|$)", name))
    return module.language == "javascript" and paths.is_test(name.lstrip("./"))


def telltale_strings(module: Module) -> Iterator[Hit]:
    for node in module.nodes("literal", "template", "binary", "call", "index", "name"):
        text = module.constants.string(node)
        if not text or len(text) > 200 or node.enclosing("import", "annotation", "type"):
            continue
        if _RUNNER_WORD.fullmatch(text) or (_TEST_WORD.fullmatch(text) and _looks_around(node, module)):
            yield Hit("detection", node, text)
        elif _names_a_test_file(text, node):
            yield Hit("test files", node, text)


def _looks_around(node: Node, module: Module) -> bool:
    """Whether the statement that holds the string reads the environment, the arguments or the like."""
    statement = node
    while statement.parent and statement.parent.parent and statement.parent.kind not in ("block", "branch"):
        statement = statement.parent
    if statement.parent and statement.parent.kind == "branch" and statement.role != "condition":
        return False
    return module.once(_reads_surroundings, statement, node.enclosing("loop"))


def _reads_surroundings(statement: Node, loop: Node | None, module: Module) -> bool:
    sources = [each for name in statement.walk("name") for each in module.scopes.lookup(name)[:MAX_MEANINGS]]
    texts = [each if isinstance(each, str) else each.text for each in sources if each and _is_data(each)]
    texts += [meaning for name in statement.walk("name") for meaning in module.meanings(name)]
    loops = [each.text.partition("\n")[0] for each in ((loop, *loop.ancestors("loop")) if loop else ())]
    return any(map(_SURROUNDINGS.search, [statement.text, *texts, *loops]))


def _is_data(binding: Node | str) -> bool:
    return isinstance(binding, str) or binding.kind not in ("function", "class")


def _names_a_test_file(text: str, node: Node) -> bool:
    if re.search(r"\s|://", text):
        is_a_command = (
            node.parent and node.parent.kind == "call" and _SHELL.search(node.parent.parts[0].words)
        )
        return bool(is_a_command) and any("/" in word and paths.is_test(word) for word in text.split())
    if re.search(r"\w/|\.\w{1,4}$", text) and paths.is_test(text.lstrip("./")):
        return True
    use = node.parent
    if use is None or text.strip("./") not in ("test", "tests", "__tests__", "testdata"):
        return False
    return use.value == "/" or (use.kind == "call" and bool(_FILE_ACCESS.search(use.parts[0].words[-20:])))


def test_builds(module: Module) -> Iterator[Hit]:
    """Rust code that is compiled differently for tests."""
    for node in module.nodes("annotation", "call") if module.language == "rust" else ():
        if node.text.startswith(("#", "cfg!")) and _RUST_TEST_BUILD.search(node.words):
            yield Hit("detection", node, node.words, blocks=not re.search(r"test, derive\(", node.words))
        elif node.words == "cfg!(debug_assertions)":
            yield Hit("detection", node, node.words, blocks=False)
