import pytest

from citriage.experiments.sampling import Effort
from support.labs import LENT


@pytest.fixture
def run(prefect, monkeypatch):
    """Runs the real flow on a repository, with the scripted model if one is given."""
    from citriage.flows.triage import triage

    monkeypatch.setattr("citriage.triage.inquiry.A_SECOND_LOOK", Effort(least=1, most=1, seconds=60))

    def run_flow(repo, claude=None, **parameters):
        with monkeypatch.context() as patched:
            for name, value in (LENT | (claude.env if claude else {})).items():
                patched.setenv(name, value)
            return triage(str(repo.path), **{"wait_for_approval": False, "no_sandbox": True} | parameters)

    return run_flow
