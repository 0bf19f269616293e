from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest
from prefect.client.orchestration import get_client
from prefect.flow_runs import resume_flow_run

from citriage.flows.approval import seek_approval
from citriage.state.approvals import Approvals
from citriage.state.folder import local_store
from support.approvals import eventually, request

pytestmark = pytest.mark.usefixtures("prefect")


def paused_run(asked):
    """The flow run that waits for this request, once its form is there."""
    waiting = [a.paused_run for a in Approvals(local_store()).unclosed() if a.request.id == asked.id]
    if not any(waiting):
        return None
    with get_client(sync_client=True) as client:
        form = client.filter_flow_run_input(UUID(waiting[0]), "paused", limit=9, exclude_keys=set())
        return len(form) == 2 and client.read_flow_run(UUID(waiting[0]))


def test_without_waiting_the_request_is_only_stored():
    assert seek_approval(local_store(), request(), wait=False) is None
    assert len(Approvals(local_store()).unclosed()) == 1


def test_an_answer_in_the_form_ends_the_pause_and_is_stored():
    asked = request()
    with ThreadPoolExecutor() as pool:
        decision = pool.submit(seek_approval, local_store(), asked, wait=True)
        run = eventually(lambda: paused_run(asked))
        assert run.state.is_paused()
        assert run.parameters == {"approvals": "<Approvals>", "request_id": asked.id}
        assert Approvals(local_store()).is_attended(asked.id)
        resume_flow_run(run.id, {"answer": "amend", "note": "other name"})
    assert (decision.result().answer, decision.result().note) == ("amend", "other name")


def test_a_stored_answer_ends_the_pause():
    asked = request()
    with ThreadPoolExecutor() as pool:
        decision = pool.submit(seek_approval, local_store(), asked, wait=True)
        eventually(lambda: paused_run(asked))
        Approvals(local_store()).decide(asked.id, "reject", "operator")
    assert (decision.result().answer, decision.result().approver) == ("reject", "operator")


def test_a_pause_that_expires_is_a_no():
    assert seek_approval(local_store(), request(seconds=2), wait=True).answer == "expired"
