"""What the common actions of other repositories stand for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from citriage.ecosystems.habits import Project, Role, unless_present

Inputs = Mapping[str, str]
"""What `with:` gives. A script also gets the action's ref, under `@`."""
ACTIVATION = """
uv venv
echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
echo "VIRTUAL_ENV=$PWD/.venv" >> "$GITHUB_ENV"
"""
SERVICE_ACTIONS = (
    r"supercharge/redis-github-action|[^/]+/(actions-)?setup-redis|ikalnytskyi/action-setup-postgres"
)


@dataclass(frozen=True)
class Meaning:
    pattern: str
    """Matches the action's whole name, which has no `@ref`."""
    role: Role = Role.NEUTRAL
    """Where no script stands for it. A neutral action needs no mention."""
    script: Callable[[Inputs], str] = lambda inputs: ""
    env: Callable[[Inputs], dict[str, str]] = lambda inputs: {}
    """What it sets for later steps."""
    toolchain: str | None = None
    tool: str | None = None
    """A program that set-up installs, at the version in the input `version` or `TOOL-version`."""


def uv_environment(inputs: Inputs) -> str:
    return ACTIVATION if inputs.get("activate-environment") == "true" else ""


def uv_python(inputs: Inputs) -> dict[str, str]:
    return {"UV_PYTHON": inputs["python-version"]} if "python-version" in inputs else {}


def poetry_settings(inputs: Inputs) -> dict[str, str]:
    given = {name: value for name, value in inputs.items() if name.startswith("virtualenvs-")}
    settings = {f"POETRY_{name.upper().replace('-', '_')}": value for name, value in given.items()}
    return settings | {"VENV": ".venv/bin/activate"}


def ruff(inputs: Inputs) -> str:
    return f"ruff {inputs.get('args', 'check')} {inputs.get('src', '.')}"


def black(inputs: Inputs) -> str:
    return f"black {inputs.get('options', '--check --diff')} {inputs.get('src', '.')}"


def hooks(inputs: Inputs) -> str:
    return f"pre-commit run --show-diff-on-failure {inputs.get('extra-args', '--all-files')}"


def golangci(inputs: Inputs) -> str:
    return "" if inputs.get("install-only") == "true" else f"golangci-lint run {inputs.get('args', '')}"


def cargo(inputs: Inputs) -> str:
    return f"cargo {inputs.get('command', 'clippy')} {inputs.get('args', '')}"


def node_packages(inputs: Inputs) -> str:
    return inputs.get("install-command", "if [ -f yarn.lock ]; then yarn --frozen-lockfile; else npm ci; fi")


def python_packages(inputs: Inputs) -> str:
    return f"python -m pip install -r {inputs.get('path', 'requirements.txt')}"


def cargo_tools(inputs: Inputs) -> str:
    """Cargo's own subcommands can be built from the index. Any other tool would be a download."""
    tools = re.findall(
        r"[^\s,]+", re.sub(r"(?<![\w-])nextest", "cargo-nextest", inputs.get("tool", inputs["@"]))
    )
    return "\n".join(
        unless_present(tool.partition("@")[0], f"cargo install --locked {tool}")
        if re.match(r"cargo-(hack|nextest|machete|make|sort|insta)\b", tool)
        else f"cargo binstall {tool}"
        for tool in tools
    )


MEANINGS = (
    Meaning(r"actions/setup-python|deadsnakes/action", toolchain="python"),
    Meaning(
        r"astral-sh/setup-uv|hynek/setup-cached-uv|yezz123/setup-uv",
        script=uv_environment,
        env=uv_python,
        toolchain="python",
        tool="uv",
    ),
    Meaning(r"pdm-project/setup-pdm", toolchain="python", tool="pdm"),
    Meaning(
        r"snok/install-poetry|abatilo/actions-poetry|gr1n/setup-poetry", env=poetry_settings, tool="poetry"
    ),
    Meaning(r"py-actions/py-dependency-install", script=python_packages),
    Meaning(r"pypa/hatch", tool="hatch"),
    Meaning(r"wntrblm/nox", tool="nox"),
    Meaning(r"extractions/setup-just", tool="just"),
    Meaning(r"actions/setup-node", toolchain="node"),
    Meaning(
        r"pnpm/(action-)?setup",
        script=lambda inputs: (
            "" if inputs.get("run-install", "false") in ("false", "null") else "pnpm install"
        ),
        tool="pnpm",
    ),
    Meaning(r"oven-sh/setup-bun", tool="bun"),
    Meaning(r"bahmutov/npm-install", script=node_packages),
    Meaning(r"actions/setup-go", toolchain="go"),
    Meaning(r"actions/setup-java", toolchain="java"),
    Meaning(
        r"dtolnay/rust-toolchain|actions-rs/toolchain|[^/]+/setup-rust(-toolchain|-action)?", toolchain="rust"
    ),
    Meaning(r"taiki-e/install-action", script=cargo_tools),
    Meaning(r"(astral-sh|chartboost)/ruff-action", script=ruff, tool="ruff"),
    Meaning(r"psf/black", script=black, tool="black"),
    Meaning(
        r"pre-commit/action|j178/prek-action|tox-dev/action-pre-commit-uv", script=hooks, tool="pre-commit"
    ),
    Meaning(r"golangci/golangci-lint-action", script=golangci, tool="golangci-lint"),
    Meaning(r"dominikh/staticcheck-action", script=lambda inputs: "staticcheck ./...", tool="staticcheck"),
    Meaning(r"actions-rs(-plus)?/(cargo|clippy-check)", script=cargo),
    Meaning(
        r"nick-(fields|invision)/retry|wandalen/wretry\.action",
        script=lambda inputs: inputs.get("command", ""),
    ),
    Meaning(
        r"(coactions/setup|gabrielbb)[-/]xvfb(-action)?|liskin/gh-problem-matcher-wrap",
        script=lambda inputs: inputs.get("run", ""),
    ),
    Meaning(
        r"actions/checkout|taiki-e/checkout-action|.*cache.*|step-security/harden-runner|.*/(paths-filter|changed-files)"
    ),
    Meaning(SERVICE_ACTIONS),
    Meaning(r"re-actors/alls-green|.*(problem-matcher|cancel-workflow|skip-duplicate|free-disk).*"),
    Meaning(
        r"actions/upload-\S+|.*(codecov|coveralls|codeql|sonar|junit|test-report|test-result).*", Role.UPLOAD
    ),
    Meaning(
        r".*(deploy|publish|release|gh-pages|push|auto-commit|add-and-commit|create-pull-req).*", Role.PUBLISH
    ),
    Meaning(
        r"changesets/action|(aws-actions|azure|google-github-actions|cloudflare|superfly)/.*", Role.PUBLISH
    ),
    Meaning(
        r".*(vercel|netlify|heroku|firebase|ssh-action|scp-action|login-action|terraform-apply).*",
        Role.PUBLISH,
    ),
    Meaning(r".*", Role.UNKNOWN),
)
ASKS_FOR = {
    "python": re.compile(
        r"\buv (?:python (?:install|pin)(?: --\S+ [a-z-]+)?|(?!tool install)\w+ .{0,200}(?:--python|-p))[ =](3\.\d+\S*)"
    ),
    "node": re.compile(r"\b(?:nvm|fnm) (?:install|use) v?(\d[\d.]*)"),
    "rust": re.compile(r"\brustup (?:default|update|override set|(?:toolchain )?install) ([\w.][\w.-]*)"),
}
TOX_PYTHON = re.compile(r"\btox .{0,200}-e ?(?:py)?3\.?(\d{1,2})\b")
VERSION_FILES = {
    "python": (".python-version",),
    "rust": ("rust-toolchain.toml", "rust-toolchain"),
}
# How a file that is more than a bare version gives one.
VERSION_IN = {
    "go.mod": r"^go (\S+)",
    "go.work": r"^go (\S+)",
    "package.json": r'"node"\s*:\s*"([^"]+)"',
    "pyproject.toml": r"""^requires-python\s*=\s*["']([^"']+)""",
    "rust-toolchain.toml": r"""^channel\s*=\s*["']([^"']+)""",
    ".tool-versions": r"^TOOLCHAIN\w* +(\S+)",
}


def meaning_of(uses: str) -> Meaning:
    name = uses.partition("@")[0].lower()
    return next(meaning for meaning in MEANINGS if re.fullmatch(meaning.pattern, name, re.DOTALL))


def toolchain_version(toolchain: str, uses: str, inputs: Inputs, project: Project) -> str:
    """Empty where the step leaves it open. Of several versions, the last becomes the default."""
    if given := inputs.get(f"{toolchain}-version") or inputs.get("toolchain"):
        return re.sub(r"-(dev|0|rc\.\d+)$", "", given.strip().splitlines()[-1].strip())
    if named := re.fullmatch(r"dtolnay/.*@(stable|beta|nightly.*|1\.[\d.]+)", uses):
        return named[1]
    if re.fullmatch(r"dtolnay/.*@(clippy|miri)", uses):
        return "nightly"
    return version_in(project, inputs.get(f"{toolchain}-version-file", ""), toolchain)


def usual_version(toolchain: str, project: Project) -> str:
    """From the file that the toolchain's manager reads when nothing else is asked for."""
    files = VERSION_FILES.get(toolchain, ())
    return next((version_in(project, file, toolchain) for file in files if project.has(file)), "")


def asked_toolchains(script: str, env: Mapping[str, object]) -> dict[str, str]:
    """Those that a script chooses with no `setup-*` action."""
    text = re.sub(r"\$\{?(\w+)\}?", lambda name: f"{env.get(name[1], '$')!s:.40}", script).replace('"', "")
    return {name: found[-1] for name, asks in ASKS_FOR.items() if (found := asks.findall(text))}


def implied_python(script: str, env: Mapping[str, object]) -> dict[str, str]:
    """That of uv's variable or of a tox environment, for a job that sets none up."""
    found = re.fullmatch(r"3\.(\d+)", str(env.get("UV_PYTHON"))) or TOX_PYTHON.search(script)
    return {"python": f"3.{found[1]}"} if found else {}


def version_in(project: Project, file: str, toolchain: str) -> str:
    pattern = VERSION_IN.get(file.rpartition("/")[2], r"^[ \t]*v?([\w./*-]+)\s*$")
    found = re.search(pattern.replace("TOOLCHAIN", toolchain), project.text(file), re.MULTILINE)
    return found[1] if found else ""


def tool_version(tool: str, inputs: Inputs) -> str:
    version = (inputs.get("version") or inputs.get(f"{tool}-version", "")).strip().removeprefix("v")
    return version if re.match(r"[\d<>=~^]", version) else ""
