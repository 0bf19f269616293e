import pytest

from citriage.errors import InputError
from citriage.state.approvals import Approvals
from citriage.state.folder import local_store
from support.approvals import request


@pytest.fixture
def approvals():
    return Approvals(local_store())


@pytest.mark.parametrize("other", [{"change": "-A\n+C\n"}, {"base": "b" * 40}, {"target": "cd.yml"}])
def test_a_yes_holds_for_that_exact_change_only(approvals, other):
    approvals.decide(approvals.ask(request()).request.id, "approve", "operator")
    assert approvals.ask(request()).outcome.answer == "approve"
    assert approvals.ask(request(**other)).outcome is None


def test_expiry_is_a_no_that_no_late_answer_changes(approvals):
    lapsed = approvals.ask(request(seconds=-1))
    assert lapsed.outcome.answer == "expired"
    with pytest.raises(InputError, match="`expired` has stood"):
        approvals.decide(lapsed.request.id, "approve", "operator")


def test_only_a_later_request_renews_an_expired_one(approvals):
    lapsed = request(seconds=-1)
    approvals.ask(lapsed)
    assert approvals.ask(lapsed).outcome.answer == "expired"
    assert approvals.ask(request()).outcome is None


def test_the_first_answer_stands(approvals):
    asked = approvals.ask(request()).request.id
    approvals.decide(asked, "reject", "first")
    assert approvals.decide(asked, "reject", "second").decision.approver == "first"
    with pytest.raises(InputError, match="`reject` has stood"):
        approvals.decide(asked, "approve", "second")


def test_an_amendment_needs_a_note(approvals):
    with pytest.raises(InputError, match="needs a note"):
        approvals.decide(approvals.ask(request()).request.id, "amend", "operator", " ")


@pytest.mark.parametrize("unknown", ["0123456789", "../spend", "waiting", ""])
def test_an_unknown_id_is_named(approvals, unknown):
    approvals.ask(request())
    with pytest.raises(InputError, match="no approval has the id"):
        approvals.get(unknown)
