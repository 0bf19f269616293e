"""Walks one job's steps, and notes what each would do."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from citriage.ecosystems.habits import Project, Role
from citriage.recipe.actions import (
    Meaning,
    asked_toolchains,
    implied_python,
    meaning_of,
    tool_version,
    toolchain_version,
    usual_version,
)
from citriage.recipe.expressions import (
    EMBEDDED,
    MAX_LENGTH,
    UNKNOWN,
    Late,
    Partial,
    Unresolved,
    as_table,
    as_text,
    holds,
    interpolate,
    resolve,
)
from citriage.recipe.jobs import Job
from citriage.recipe.model import NotRun
from citriage.recipe.pieces import Piece, split_script
from citriage.recipe.references import references_in
from citriage.recipe.roles import named_role
from citriage.recipe.workflows import (
    Action,
    NotReproducible,
    RunDefaults,
    StepSpec,
    Variables,
    declared_inputs,
    read_document,
)

MAX_STEPS = 500  # with composite actions opened
MAX_ACTION_DEPTH = 10
MAX_VARIABLES = 300
REFUSALS = {
    Role.PUBLISH: "it publishes, deploys or pushes",
    Role.UPLOAD: "it uploads or reports results",
    Role.SYSTEM: "it needs root, a container or a system package",
    Role.REMOTE: "it needs more of the network than the package indexes",
    Role.PACKAGE: "it builds a package or documentation",
    Role.UNKNOWN: "it is an action that is not known here",
}
SECOND_CHECKOUT = "it checks out another repository or branch"
LITERAL_EXPORT = re.compile(r"""echo (["']?)([\w-]+)=([^$`\\"'\n]*)\1 *>> *"?\$\{?GITHUB_(ENV|OUTPUT)\}?"?""")
OUTPUT_FILE = re.compile(r"\$\{GITHUB_OUTPUT\}|\$GITHUB_OUTPUT\b")
SUMMARY_FILE = re.compile(r"\$\{GITHUB_STEP_SUMMARY\}|\$GITHUB_STEP_SUMMARY\b")
ALWAYS_FAILS = re.compile(r"(^|&& |; )exit [1-9]$", re.MULTILINE)
# These would make uv pass over the machine's Pythons, and download one.
ONLY_IN_CI = ("UV_PYTHON_PREFERENCE", "UV_MANAGED_PYTHON")
KNOWN_SHELL = re.compile(r"$|python|(\S*/)?(ba)?sh\b")


@dataclass(frozen=True)
class Scope:
    """What a list of steps sees: a job's, or a composite action's."""

    contexts: Mapping[str, Any]
    defaults: RunDefaults
    env: Mapping[str, Any] = field(default_factory=dict)
    steps: dict[str, Any] = field(default_factory=dict)
    depth: int = 0


class Translation:
    def __init__(self, job: Job, project: Project, *, every_step: bool = False) -> None:
        """With `every_step`, no `if:` and no unknown value hides a step."""
        self.job, self.project, self.every_step = job, project, every_step
        self.pieces: list[Piece] = []
        self.not_run: list[NotRun] = []
        self.gaps: list[tuple[str, str]] = []
        """The name and text of each step that is not run, and may have installed something."""
        self.toolchains: dict[str, str] = {}
        self.tools: dict[str, str] = {}
        self.withheld: list[str] = []
        self.publishing_step: str | None = None
        self.packages = self.exports = False
        self.checkout = "."
        self.dropped = set(ONLY_IN_CI)
        self.steps_taken = 0
        self.env: dict[str, Any] = {"GITHUB_ACTIONS": "true"}
        for env in (job.workflow.env, job.spec.env):
            self.env |= self.variables(env, {**job.contexts, "env": self.env})
        own, shared = job.spec.defaults.run, job.workflow.defaults.run
        self.walk(
            job.spec.steps, Scope(job.contexts, shared.model_copy(update=own.model_dump(exclude_unset=True)))
        )

    def variables(self, written: Variables, contexts: Mapping[str, Any]) -> dict[str, Any]:
        env = as_table(written, contexts)
        if len(env) + len(self.env) > MAX_VARIABLES:
            raise NotReproducible(f"it has more than {MAX_VARIABLES} variables")
        values: dict[str, Any] = resolve(env, contexts)
        self.withheld += [
            name
            for name, value in values.items()
            if value is UNKNOWN or (not value and references_in(env[name]))
        ]
        return {name: value if value is UNKNOWN else as_text(value) for name, value in values.items()}

    def contexts(self, scope: Scope) -> dict[str, Any]:
        env = Partial({**self.env, **scope.env}, lambda name: Late(f"${{{name}}}") if self.exports else "")
        return {**scope.contexts, "env": env, "steps": Partial(scope.steps)}

    def walk(self, steps: Sequence[StepSpec], scope: Scope) -> None:
        for step in steps:
            self.steps_taken += 1
            if self.steps_taken > MAX_STEPS:
                raise NotReproducible(f"it has more than {MAX_STEPS} steps")
            env = {**scope.env, **self.variables(step.env, self.contexts(scope))}
            scope.steps[step.id] = self.take(step, replace(scope, env=env))

    def take(self, step: StepSpec, scope: Scope) -> Any:
        """Returns what later steps see of this one."""
        contexts = self.contexts(scope)
        shown = resolve(step.title, contexts)
        title = step.title if shown is UNKNOWN else as_text(shown)
        wanted = self.every_step or holds(step.if_, contexts)
        if wanted is False:
            return {"outcome": "skipped", "outputs": {}}
        try:
            if wanted is None and ALWAYS_FAILS.search(step.run):
                raise Unresolved(EMBEDDED.sub(r"\1", step.if_))
            outputs = (self.use if step.uses else self.run)(step, title, scope)
        except Unresolved as error:
            self.leave_out(title, str(error), step.run)
            return UNKNOWN
        return {"outcome": "success", "conclusion": "success", "outputs": outputs}

    def leave_out(self, title: str, reason: str, text: str = "") -> None:
        self.not_run.append(NotRun(name=title, reason=reason))
        self.gaps.append((title, text))

    def refuse(self, title: str, role: Role, text: str) -> None:
        self.packages |= role is Role.PACKAGE
        if Role.PUBLISH in (role, named_role(title)):
            self.publishing_step = self.publishing_step or title
        self.leave_out(
            title, REFUSALS[role], text if role in (Role.UNKNOWN, Role.SYSTEM, Role.REMOTE) else ""
        )

    def use(self, step: StepSpec, title: str, scope: Scope) -> Any:
        given = resolve(step.with_, self.contexts(scope))
        if step.uses.startswith("./"):
            return self.open_action(step, title, given, scope)
        inputs = {
            key.lower().replace("_", "-"): as_text(value)
            for key, value in given.items()
            if value is not UNKNOWN
        }
        inputs = {key: value for key, value in inputs.items() if value.strip()}
        meaning = meaning_of(step.uses)
        self.note_versions(meaning, step.uses, inputs)
        if step.uses.startswith("actions/checkout@"):
            self.note_checkout(title, inputs)
        elif (
            "download-artifact" in step.uses
            and inputs.get("path", "").strip("./") == "dist"
            and self.project.has("pyproject.toml")
        ):
            self.refuse(title, Role.PACKAGE, "")
        elif script := meaning.script({"@": step.uses.partition("@")[2], **inputs}):
            directory = inputs.get("working-directory", ".")
            self.run(
                step.model_copy(update={"run": script.strip(), "working_directory": directory}), title, scope
            )
        elif meaning.role is not Role.NEUTRAL:
            builds_only = "build-push" in step.uses and step.with_.get("push") in (None, False, "false")
            self.refuse(
                title, Role.SYSTEM if builds_only else meaning.role, " ".join([step.uses, *inputs.values()])
            )
        known = {"cache-hit": ""} | {f"{name}-version": version for name, version in self.toolchains.items()}
        return Partial(known | {"python-path": "python"})

    def note_versions(self, meaning: Meaning, uses: str, inputs: Mapping[str, str]) -> None:
        if name := meaning.toolchain:
            earlier = self.toolchains.get(name) or usual_version(name, self.project)
            if version := toolchain_version(name, uses, inputs, self.project) or earlier:
                self.toolchains[name] = version
        if meaning.tool:
            self.tools[meaning.tool] = tool_version(meaning.tool, inputs)
        self.env |= meaning.env(inputs)

    def note_checkout(self, title: str, inputs: Mapping[str, str]) -> None:
        if "repository" in inputs or {"ref", "path"} <= inputs.keys():
            self.leave_out(title, SECOND_CHECKOUT)
        elif "path" in inputs:
            self.checkout = self.in_repository(inputs["path"])
            self.dropped.add("GOPATH")  # it describes a layout that is not made here

    def open_action(self, step: StepSpec, title: str, given: Mapping[str, Any], scope: Scope) -> Any:
        folder = self.project.at(self.in_repository(step.uses))
        path = folder.path("action.yaml" if folder.has("action.yaml") else "action.yml")
        try:
            action = read_document(Action, self.project, path)
            if action.runs.using != "composite" or scope.depth >= MAX_ACTION_DEPTH:
                raise NotReproducible(f"{path} is no composite action, or is nested too deeply")
        except NotReproducible as error:
            self.leave_out(title, str(error), step.uses)
            if named_role(f"{title} {step.uses}") is Role.PUBLISH:
                self.publishing_step = self.publishing_step or title
            return UNKNOWN
        values = resolve(declared_inputs(action.inputs), self.contexts(scope)) | dict(given)
        inputs = {name: value if value is UNKNOWN else as_text(value) for name, value in values.items()}
        place = Late(f"${{GITHUB_WORKSPACE}}/{folder.directory}")
        contexts = {
            **scope.contexts,
            "inputs": inputs,
            "github": Partial({**scope.contexts["github"], "action_path": place}),
        }
        inner = Scope(contexts, RunDefaults(), scope.env, depth=scope.depth + 1)
        self.walk(action.runs.steps, inner)
        outputs = {name: row.get("value") for name, row in action.outputs.items() if isinstance(row, dict)}
        return resolve(outputs, self.contexts(inner))

    def in_repository(self, directory: str) -> str:
        path = posixpath.normpath(re.sub(r"^\$\{GITHUB_WORKSPACE\}", ".", directory))
        return posixpath.relpath(path, self.checkout) if f"{path}/".startswith(f"{self.checkout}/") else path

    def run(self, step: StepSpec, title: str, scope: Scope) -> Any:
        contexts = self.contexts(scope)
        script, shell = (
            self.filled(text, contexts) for text in (step.run, step.shell or scope.defaults.shell)
        )
        if not KNOWN_SHELL.match(shell) and not self.every_step:
            self.leave_out(title, f"it is written for the shell {shell}")
            return UNKNOWN
        if len(script) > MAX_LENGTH:
            raise NotReproducible(f"its step `{title:.60}` is longer than {MAX_LENGTH:,} characters")
        script = as_bash(script, shell)
        directory = self.filled(step.working_directory or scope.defaults.working_directory or ".", contexts)
        self.withheld += [reference.name for reference in references_in(step.run)]
        asked = asked_toolchains(script, contexts["env"])
        self.toolchains = implied_python(script, contexts["env"]) | self.toolchains | asked
        unknown = {name for name, value in contexts["env"].items() if value is UNKNOWN}
        env = {
            name: value
            for name, value in contexts["env"].items()
            if name not in unknown and name not in self.dropped and (value or name not in self.withheld)
        }
        whole = Piece(
            Role.UNKNOWN, script, title, self.in_repository(directory), env, unknown=frozenset(unknown)
        )
        optional = resolve(step.continue_on_error, contexts) is True
        output_file = re.sub(r"[^\w.-]", "_", f".outputs-{self.job.ids[-1]}-{self.steps_taken}")
        return self.keep(split_script(whole, self.project), output_file, optional)

    def filled(self, text: str, contexts: Mapping[str, Any]) -> str:
        if self.every_step:
            text = EMBEDDED.sub(
                lambda found: "x" if resolve(found[0], contexts) is UNKNOWN else found[0], text
            )
        return interpolate(text, contexts)

    def keep(self, pieces: list[Piece], output_file: str, optional: bool) -> Any:
        """Takes in one step's pieces, and returns its outputs."""
        outputs = Partial({}, lambda name: Late(f"$(sed -n s/^{name}=//p $HOME/{output_file})"))
        refused = [piece for piece in pieces if piece.role >= Role.PACKAGE]
        for piece in pieces:
            label = (
                piece.title
                if len(pieces) in (1, len(refused))
                else f"{piece.title}: {piece.text.splitlines()[0]}"
            )
            if literal := LITERAL_EXPORT.fullmatch(piece.text):
                (self.env if literal[4] == "ENV" else outputs)[literal[2]] = literal[3]
            elif piece.role >= Role.PACKAGE:
                self.refuse(label, piece.role, piece.text)
            elif refused and piece.role <= Role.UNKNOWN:
                self.leave_out(label, "it serves a command that is not run")
            elif optional and piece.role is not Role.INSTALL:
                self.leave_out(label, "its failure does not fail the job")
            else:
                text = OUTPUT_FILE.sub(f"$HOME/{output_file}", piece.text)
                self.exports |= "GITHUB_ENV" in text
                self.pieces.append(replace(piece, text=f"{text} || true" if optional else text))
        if len(self.pieces) + len(self.not_run) > MAX_STEPS:
            raise NotReproducible(f"it has more than {MAX_STEPS} steps or commands")
        return UNKNOWN if refused else outputs


def as_bash(script: str, shell: str) -> str:
    if shell.startswith("python"):
        return f"python - <<'END_OF_STEP'\n{script.rstrip()}\nEND_OF_STEP"
    return SUMMARY_FILE.sub("/dev/null", script)
