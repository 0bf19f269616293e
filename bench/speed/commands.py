"""A trial for each command. Those that start a flow use a running server."""

from datetime import UTC, datetime
from functools import partial

from bench.logs.speed import END, FAILURE, START, chatter
from bench.overhead import empty_flow
from bench.speed.inputs import QUESTION, Inputs, Job, Trial, python
from citriage.state.folder import Folder
from citriage.state.index import Index
from citriage.state.store import Store
from citriage.triage.runs import RunRecord
from support.prefect_server import citriage

PYTHON = {"Python's start": python}
SCAN = "import re; list(filter(re.compile('(?i)error|fail').search, open({!r})))"


def call(*arguments: object, status: int = 0, **options: object):
    done = citriage(*arguments, **options)
    if done.returncode != status:
        raise SystemExit(
            f"citriage {arguments[0]} ended with status {done.returncode}: {done.stdout}{done.stderr}"
        )
    return done


def flow(inputs: Inputs) -> dict[str, Job]:
    return {"empty flow": partial(empty_flow, inputs.root)}


def help_(inputs: Inputs) -> Trial:
    return Trial("", partial(call, "--help"), PYTHON)


def diagnose(inputs: Inputs) -> Trial:
    log, megabytes = inputs.folder() / "ci.log", inputs.size.megabytes
    log.write_bytes(START + (chatter() * megabytes if megabytes else b"") + FAILURE + END)
    scan = {"a search for errors in Python": partial(python, SCAN.format(str(log)))}
    return Trial(
        f"{megabytes} MB" if megabytes else "6 lines", partial(call, "diagnose", log, "--offline"), scan
    )


def run(inputs: Inputs) -> Trial:
    repo = inputs.project()
    floor = flow(inputs) | {"green checks": inputs.checks(repo)}
    return Trial(f"green: {inputs.project_size}", partial(call, "run", repo.path), floor)


def repair(inputs: Inputs) -> Trial:
    repo = inputs.project(red=True)
    floor = flow(inputs) | {"red checks": inputs.checks(repo), "green checks": inputs.checks(repo, "HEAD~")}
    return Trial(f"a regression: {inputs.project_size}", partial(call, "run", repo.path), floor)


def gate(inputs: Inputs) -> Trial:
    repo, patch = inputs.project(red=True), inputs.folder() / "patch"
    patch.write_text(repo.git("diff", "HEAD", "HEAD~"))
    floor = {"red checks": inputs.checks(repo), "green checks": inputs.checks(repo, "HEAD~")}
    return Trial(inputs.project_size, partial(call, "gate", repo.path, "--patch", patch), floor)


def audit(inputs: Inputs) -> Trial:
    repo, home = inputs.project(red=True), {"CITRIAGE_HOME": str(inputs.folder())}
    call("run", repo.path, env=home)
    floor = {"green checks": inputs.checks(repo, "HEAD~"), "red checks": inputs.checks(repo)}
    return Trial(f"one fix: {inputs.project_size}", partial(call, "audit", env=home), floor)


def review(inputs: Inputs) -> Trial:
    size, repo, floor = inputs.change()
    return Trial(size, partial(call, "review", "HEAD~..HEAD", cwd=repo.path), flow(inputs) | floor)


def ask(inputs: Inputs) -> Trial:
    size, repo, floor = inputs.question()
    return Trial(size, partial(call, "ask", QUESTION, cwd=repo.path), PYTHON | floor)


def build(inputs: Inputs) -> Trial:
    size, place, floor = inputs.plan()
    ours = partial(call, "build", "--plan", "../plan.toml", "--yes", cwd=place / "repo")
    return Trial(size, ours, flow(inputs) | floor)


def answer(inputs: Inputs, verb: str) -> Trial:
    """To a plan whose process has gone, so the command carries the build on."""
    size, place, work = inputs.plan()
    waiting = call("build", "--plan", "../plan.toml", "--json", cwd=place / "repo", status=1).json
    ours = partial(call, verb, waiting["approval"], status=int(verb == "reject"))
    return Trial(f"a plan of {size}", ours, flow(inputs) | (work if verb == "approve" else {}))


def status(inputs: Inputs) -> Trial:
    home = inputs.folder()
    store = Store(Folder(home / "state"))
    for run in map(str, range(inputs.size.runs)):
        facts = {"repository": "shop", "repository_key": "shop", "commit": "a" * 40}
        store.write(f"reports/{run}", RunRecord(run=run, started=datetime.now(UTC), **facts))
        Index(store, "runs").add(run)
    return Trial(
        f"{inputs.size.runs:,} runs", partial(call, "status", env={"CITRIAGE_HOME": str(home)}), PYTHON
    )


def doctor(inputs: Inputs) -> Trial:
    return Trial("", partial(call, "doctor"), flow(inputs))


def demo(inputs: Inputs) -> Trial:
    """A first run, so both sides make Prefect's database."""
    own = {"CITRIAGE_HOME": str(inputs.folder()), "TMPDIR": str(inputs.folder())}
    floor = partial(empty_flow, inputs.root, PREFECT_API_URL="", PREFECT_HOME=str(inputs.folder()))
    return Trial(
        "three causes", partial(call, "demo", env=own), {"a first empty flow, embedded server": floor}
    )
