"""Does one task in a work tree of its own, and gathers its evidence."""

from collections.abc import Sequence
from functools import partial
from shlex import quote
from typing import Literal

from citriage.agents.draft import Draft
from citriage.agents.fixer import feedback
from citriage.agents.loop import Agents
from citriage.agents.prompts import sections
from citriage.agents.tools import Tool
from citriage.errors import CapReached, ServiceError
from citriage.frozen import Frozen
from citriage.gate.policy import Policy
from citriage.gate.wording import listed
from citriage.logs.redact import redact
from citriage.plans import scope
from citriage.plans.evidence import all_passed, diagnosis, gather
from citriage.plans.outcome import Evidence, Outcome, Piece
from citriage.plans.plan import Task
from citriage.sandbox import Completed
from citriage.workspace.git import fields
from citriage.workspace.lab import Lab, Tree

ROUNDS = 3
"""Then the breaker opens."""
LITTER = ("__pycache__", "*.pyc", ".*_cache", "*.egg-info", "node_modules", ".venv", ".coverage")
# With those in the index, where a command such as `git mv` puts its new files.
LIST_FILES = "git ls-files -z --cached --others --exclude-standard " + " ".join(
    f"-x '{name}'" for name in LITTER
)


class Assignment(Frozen):
    """All that a worker is told."""

    task: Task
    base: str
    terms: str = ""
    guidance: str = ""
    also_pass: tuple[str, ...] = ()
    """What integration showed to be broken."""

    @property
    def acceptance(self) -> list[tuple[str, str]]:
        return [*self.task.acceptance, *(("integration", command) for command in self.also_pass)]

    @property
    def message(self) -> str:
        verb = "Mend" if self.also_pass else "Build"
        return f"{verb} {self.task.id}\n\n{redact(self.task.goal or self.task.run)}"


class WorkReport(Frozen):
    result: Literal["done", "false_premise", "question"]
    message: str
    """What you did, which premise is false, or your question."""


class RunChecks(Frozen):
    """Run the acceptance commands on the files as you have edited them."""


class Worker:
    def __init__(self, lab: Lab, policy: Policy, assignment: Assignment, tree: Tree) -> None:
        self._repository, self._policy, self._tree = lab.repository, policy, tree
        self._assignment, self._task, self._base = assignment, assignment.task, assignment.base

    def work(self, agents: Agents | None) -> Outcome:
        if failure := self._tree.setup_failure:
            return _failed("work", "set-up", diagnosis(failure.output, f"exit status {failure.exit_code}"))
        premises = gather(self._tree, [("premises", command) for command in self._task.premises])
        if not all_passed(premises):
            return Outcome(kind="false_premise", summary="A premise is false.", evidence=tuple(premises))
        if self._task.run:
            outcome = self._run_command()
        else:
            outcome = (
                self._rounds(agents)
                if agents
                else _failed("work", "goal", "an agent needs ANTHROPIC_API_KEY")
            )
        return outcome.but(evidence=(*premises, *outcome.evidence))

    def _run_command(self) -> Outcome:
        if self._task.premises:
            self._tree.move_to(self._base)
        from_setup = self._run_and_list("true")[1] if self._tree.setup_output else set()
        done, new_files = self._run_and_list(self._task.run)
        if done.exit_code or done.timed_out:
            ending = "it ran out of time" if done.timed_out else f"exit status {done.exit_code}"
            return _failed("work", self._task.run, diagnosis(done.output, ending))
        return self._judge(self._tree.snapshot(self._assignment.message, new_files - from_setup))

    def _run_and_list(self, command: str) -> tuple[Completed, set[str]]:
        """Also the files that the base lacks. One sandbox does both, since each takes long to start."""
        listing = f"{self._tree.scratch_inside}/files"
        done = self._tree.run(f"( eval {quote(command)} ); {LIST_FILES} > {quote(listing)}")
        present = fields(self._tree.read(listing) or b"")
        return done, set(present).difference(self._repository.entries(self._base))

    def _rounds(self, agents: Agents) -> Outcome:
        """Each round starts from the diagnosis of the one before."""
        refused: list[tuple[str, str]] = []
        for _ in range(ROUNDS):
            draft = Draft(self._repository, self._base, partial(scope.refusal, self._policy, self._task))
            try:
                report = self._ask(agents, draft, refused)
            except (CapReached, ServiceError) as error:
                return _failed("work", "goal", str(error))
            if report.result != "done":
                return Outcome(kind=report.result, summary=redact(report.message))
            outcome = self._judge_draft(draft)
            if outcome.kind == "proven":
                return outcome
            refused.append((draft.patch, str(outcome)))
        return outcome.but(summary=f"The breaker opened after {ROUNDS} rounds.")

    def _ask(self, agents: Agents, draft: Draft, refused: Sequence[tuple[str, str]]) -> WorkReport:
        prompt = sections(
            goal=self._task.goal,
            contract=self._assignment.terms,
            may_write="\n".join(self._task.writes),
            acceptance="\n".join(command for _, command in self._assignment.acceptance),
            guidance=self._assignment.guidance,
            refused_patches=feedback(refused),
            commit=self._base,
        )
        tools = [
            *draft.tools(),
            Tool("run_checks", RunChecks, lambda _: "\n".join(map(str, self._try(draft.commit)))),
        ]
        return agents.ask("worker", prompt, WorkReport, tools=tools, node=f"task {self._task.id}")

    def _try(self, commit: str) -> list[Evidence]:
        self._tree.move_to(commit)
        return gather(self._tree, self._assignment.acceptance)

    def _judge_draft(self, draft: Draft) -> Outcome:
        """As one commit: the same that its stored patch will make."""
        if not draft.patch:
            return _failed("work", "goal", "nothing was changed")
        message = self._assignment.message
        return self._judge(self._repository.commit_tree(f"{draft.commit}^{{tree}}", self._base, message))

    def _judge(self, commit: str) -> Outcome:
        if reasons := list(scope.refusals(self._repository, self._policy, self._task, self._base, commit)):
            return _failed("scope", "what it changed", listed(reasons))
        if not all_passed(evidence := self._try(commit)):
            return Outcome(kind="failed", evidence=tuple(evidence))
        return Outcome(
            kind="proven",
            evidence=tuple(evidence),
            patch=self._repository.diff(self._base, commit),
            piece=Piece(base=self._base, commit=commit),
            paths=tuple(change.path for change in self._repository.changes(self._base, commit)),
        )


def _failed(level: str, command: str, detail: str) -> Outcome:
    return Outcome(
        kind="failed", evidence=(Evidence(level=level, command=command, passed=False, detail=detail),)
    )
