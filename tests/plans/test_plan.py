import tomllib
from contextlib import suppress

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from citriage.errors import InputError
from citriage.gate.policy import Policy
from citriage.plans import lengths, scope
from citriage.plans.graph import MOVES, Graph, IllegalMove, Progress, Snapshot
from citriage.plans.outcome import Evidence, Outcome, Piece
from citriage.plans.plan import Plan, Task, checked, read_plan
from citriage.plans.planning import in_waves
from citriage.plans.rulings import MAX_GROWTH, NeedsPerson, Rewire, Ruling, apply
from citriage.state.folder import local_store
from citriage.workspace.repository import Repository
from support.repos import Repo

ONE = '[[task]]\nid = "a"\nrun = "true"\nchecks = ["true"]\n'


def task(name, *needs, **fields):
    return Task(**{"id": name, "needs": needs, "goal": "do it", "checks": [f"check {name}"]} | fields)


def graph_of(*tasks):
    return Graph(Snapshot(plan=checked(Plan(tasks=tasks)), confirmed=len(tasks)))


def proof(name):
    evidence = Evidence(level="checks", command=f"check {name}", passed=True)
    return Outcome(kind="proven", evidence=[evidence], piece=Piece(base="0", commit="1"))


def failed_at(level):
    graph = graph_of(task("a", premises=["ready"]), task("b", "a"), task("c"))
    graph.start_next(1)
    graph.finish("a", Outcome(kind="failed", evidence=[Evidence(level=level, command="x", passed=False)]))
    return graph


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "from 1 to"),
        ("[[task]\n", "line 1"),
        (ONE + ONE, "two tasks"),
        (ONE + 'needs = ["b"]', "unknown task 'b'"),
        (ONE + 'needs = ["a"]', "cycle: a -> a"),
        (ONE + 'needs = "b"', "task 1 needs: must be a list"),
        (ONE + 'check = ["x"]', "task 1 check: unknown key; did you mean 'checks'"),
        (ONE + 'goal = "both"', "either"),
        (ONE + 'contract = "api"', "unknown contract"),
        (ONE + 'writes = ["../up"]', "inside the repository"),
        (ONE + 'writes = [""]', "inside the repository"),
        (ONE + "writes = ['out\\']", "inside the repository"),
        (ONE + 'audit = ["\\u0000"]', "NUL"),
        (ONE + "seconds = nan", "seconds must be"),
        (ONE + 2 * '[[contract]]\nname = "c"\nterms = ""\n', "two contracts"),
        (ONE.replace('["true"]', "[]"), "no check"),
        (ONE.replace('["true"]', '[" "]'), "no check"),
        (ONE.replace('"a"', '"a b"'), "the id"),
        (ONE.replace("[[task]]", "[[tasks]]"), "unknown key 'tasks'"),
    ],
)
def test_a_bad_plan_is_refused_by_its_cause(tmp_path, text, complaint):
    (tmp_path / "plan.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_plan(tmp_path / "plan.toml")


def test_a_plan_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "plan.toml").write_bytes(b"\xef\xbb\xbf\r\n" + ONE.replace("\n", "\r\n").encode())
    plan = read_plan(tmp_path / "plan.toml")
    assert plan.tasks == (Task(id="a", run="true", checks=["true"]),)
    assert plan.as_toml() == ONE


@st.composite
def dags(draw):
    names = [f"t{number}" for number in range(draw(st.integers(1, 12)))]
    tasks = [
        task(name, *draw(st.sets(st.sampled_from(names[:n]))) if n else ()) for n, name in enumerate(names)
    ]
    return draw(st.permutations(tasks))


@given(dags(), st.randoms(), st.integers(1, 4))
def test_a_task_runs_only_after_all_that_it_needs_is_proven(tasks, random, room):
    graph, running, failed = graph_of(*tasks), [], set()
    while running := running + graph.start_next(room - len(running)):
        assert len(running) <= room
        assert all(graph.state(need) == "proven" for each in running for need in each.needs)
        done = running.pop(random.randrange(len(running))).id
        failed |= {done} if random.random() < 0.2 else set()
        graph.finish(done, Outcome(kind="failed") if done in failed else proof(done))
    assert set(graph.in_state("proven")) == set(graph.tasks) - graph.downstream(failed)


@pytest.mark.parametrize("start", MOVES)
@pytest.mark.parametrize("end", MOVES)
def test_a_move_that_is_not_in_the_table_is_refused(start, end):
    graph = graph_of(task("a"))
    graph.progress["a"] = Progress(state=start)
    if end in MOVES[start]:
        graph.move("a", end)
        assert graph.state("a") == ("ready" if end == "blocked" else end)
    else:
        with pytest.raises(IllegalMove):
            graph.move("a", end)


@pytest.mark.parametrize("claim", [proof("a").but(evidence=()), proof("a").but(piece=None), proof("other")])
def test_a_claim_without_its_evidence_proves_nothing(claim):
    graph = graph_of(task("a"), task("b", "a"))
    graph.start_next(1)
    graph.finish("a", claim)
    assert (graph.state("a"), graph.state("b")) == ("failed", "blocked")


@pytest.mark.parametrize(
    ("ruling", "complaint"),
    [
        ({}, "must change something"),
        ({"rewire": [Rewire(task="a", needs=["b"])]}, "cycle"),
        ({"supersede": ["z"]}, "no task 'z'"),
        ({"insert": [task("c")]}, "two tasks"),
        ({"insert": [task("n", checks=[])]}, "no check"),
        ({"insert": [task(f"n{n}") for n in range(MAX_GROWTH + 1)]}, "may grow"),
        ({"reopen": ["a"]}, "blind retry"),
    ],
)
def test_an_invalid_ruling_changes_nothing(ruling, complaint):
    graph = failed_at("checks")
    before = graph.snapshot()
    with pytest.raises(InputError, match=complaint):
        apply(graph, Ruling(why="because", **ruling), "orchestrator", "evidence")
    assert graph.snapshot() == before


@pytest.mark.parametrize(
    "ruling",
    [
        {"revise": [task("a", premises=["ready"], checks=["true"])]},
        {"revise": [task("a")]},
        {"revise": [task("a", premises=["ready"], writes=["."])]},
        {"supersede": ["a"], "insert": [task("easy")]},
        {"insert": [task("n", writes=[".github/workflows/ci.yml"])]},
    ],
)
def test_loosening_takes_a_person(ruling):
    graph = failed_at("checks")
    with pytest.raises(NeedsPerson):
        apply(graph, Ruling(why="because", **ruling), "orchestrator", "evidence")
    apply(graph, Ruling(why="because", **ruling), "operator", "evidence", approved=True)
    assert [(event.who, event.why, event.evidence) for event in graph.history] == [
        ("operator", "because", "evidence")
    ]


def test_a_false_premise_is_reason_enough_to_drop_its_branch_but_no_other():
    graph = failed_at("premises")
    with pytest.raises(NeedsPerson):
        apply(graph, Ruling(why="because", supersede=["c"]), "orchestrator", "")
    apply(graph, Ruling(why="because", supersede=["a"]), "orchestrator", "")
    assert graph.in_state("superseded") == ["a", "b"]


@pytest.mark.parametrize(
    ("files", "writes", "check", "complaint"),
    [
        ({"src/app.py": "x = 2\n"}, ["src/"], "python src/app.py", None),
        ({"tests/test_new.py": "def test_b():\n    assert 1\n"}, ["tests"], "pytest", None),
        ({"pytest.ini": "[pytest]\n"}, ["pytest.ini"], "pytest", None),
        ({"app/[user-id]/[tab]/a.py": ""}, ["app/[user-id]/[tab]/"], "true", None),
        ({"src/b.py": ""}, ["app/[user-id]/", "src/*.py"], "true", None),
        ({"docs/src/a.py": ""}, ["src/"], "true", "outside"),
        ({"src/auth/a.py": ""}, ["src/auth/"], "true", "protected"),
        ({"tests/test_old.py": ""}, ["tests/"], "pytest", "existing test"),
        ({"tests/test_old.py": None}, ["."], "pytest", "existing test"),
        ({"tests/conftest.py": ""}, ["tests/"], "pytest", "decides how checks run"),
        ({"verify.sh": "exit 0\n"}, ["verify.sh"], "cd . && bash -e ./verify.sh", "own acceptance"),
        ({"Makefile": "ok:\n"}, ["Makefile"], "make ok", "own acceptance"),
        ({"package.json": '{"scripts": {"test": "true"}}'}, ["package.json"], "npm test", "own acceptance"),
    ],
)
def test_what_a_task_may_change(tmp_path, files, writes, check, complaint):
    start = {
        "src/app.py": "x = 1\n",
        "tests/test_old.py": "def test_a():\n    assert 1\n",
        "verify.sh": "exit 1\n",
    }
    repo = Repo(tmp_path, start | {"Makefile": "", "package.json": '{"scripts": {"test": "jest"}}'})
    base, commit = repo.head, repo.commit("Work", files)
    reasons = list(
        scope.refusals(
            Repository.open(tmp_path), Policy(), task("a", writes=writes, checks=[check]), base, commit
        )
    )
    assert complaint in reasons[0] if complaint else reasons == []


def first_of(*tasks, store):
    graph = Graph(Snapshot(plan=Plan(tasks=tasks), confirmed=len(tasks)), lengths.recall(store, "shop"))
    return graph.start_next(1)[0].id


def test_the_chain_that_is_expected_to_take_longest_starts_first():
    store, (a, b, c) = local_store(), (task("a"), task("b", "a"), task("c"))
    assert first_of(a, b, c, store=store) == "a"
    assert first_of(a.but(seconds=1), b.but(seconds=1), c.but(seconds=9), store=store) == "c"
    lengths.remember(store, "another repository", {a: 1, b: 1, c: 9})
    assert first_of(a, b, c, store=store) == "a"
    lengths.remember(store, "shop", {a: 1, b: 1, c: 9})
    assert first_of(a, b, c.but(id="renamed"), store=store) == "renamed"
    assert first_of(a, b.but(seconds=20), c, store=store) == "a"
    lengths.remember(store, "shop", {c: 1})
    assert first_of(a, b, c, store=store) == "a"


def test_a_task_with_no_estimate_has_the_key_under_which_format_1_stored_it():
    fields = ["id", "needs", "goal", "run", "writes", "contract", "premises", "checks", "behaviour", "audit"]
    assert list(task("a").model_dump()) == fields


VALUES = st.recursive(st.text(max_size=6) | st.floats() | st.booleans(), st.lists, max_leaves=4)


@given(st.dictionaries(st.sampled_from([*Task.model_fields, "other"]), VALUES, max_size=2))
def test_any_task_is_refused_clearly_or_can_be_shown_and_saved(tmp_path_factory, fields):
    file = tmp_path_factory.getbasetemp() / "any.toml"
    file.write_text(tomlkit.dumps({"task": [{"id": "a", "run": "true", "checks": ["true"]} | fields]}))
    with suppress(InputError):
        plan = read_plan(file)
        assert plan.tasks[0].id in in_waves(plan)
        file.write_text(plan.as_toml())
        assert Plan.model_validate({"tasks": tomllib.loads(file.read_text())["task"]}) == plan
