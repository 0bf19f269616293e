"""Events come late, twice and in any order."""

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from citriage.hosting.admitting import admit
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Facts, Run
from citriage.hosting.reading import Reading
from citriage.operator import Operator, Settings
from citriage.state.effects import Effects
from citriage.state.folder import local_store
from citriage.triage.cause import Cause

FACTS = Facts(name="a/b", default_branch="main", clone_url="")
HOST = SimpleNamespace(name="a/b", address="", facts=lambda: FACTS)
SHARED = {"repository_name": "a/b", "source": "a/b", "event": "push", "branch": "main", "commit": "a" * 40}
SHARED |= {"path": "ci.yml", "status": "completed", "link": "", "created": 0, "updated": 0}

histories = st.lists(st.tuples(st.integers(1, 2), st.sets(st.sampled_from("abc"))), min_size=1, max_size=6)


@given(histories, st.data())
def test_each_cause_since_its_workflows_last_green_run_is_in_one_open_incident(history, data):
    hosted = Hosted(HOST, Operator(repositories={"a/b": Settings()}), Effects(local_store(), dry_run=True))
    runs, red = [], {1: set(), 2: set()}
    for number, (workflow, shown) in enumerate(history, 1):
        runs.append(
            Run(id=number, workflow_id=workflow, conclusion="failure" if shown else "success", **SHARED)
        )
        causes = [Cause(fingerprint=each, category="bug", confidence=1, reasoning="") for each in shown]
        hosted.store.write(f"{hosted.key_of(runs[-1])}-reading", Reading(causes=causes))
        red[workflow] = red[workflow] | shown if shown else set()
    for run in data.draw(st.permutations(runs * 2)):
        admit(hosted, run)
    held = [
        each
        for incident in hosted.docket().incidents.values()
        if incident.red
        for each in incident.fingerprints
    ]
    assert len(held) == len(set(held))
    assert red[1] | red[2] <= set(held)
    assert bool(held) == bool(red[1] | red[2])
