"""Where a later step overrules an earlier one."""

from citriage.experiments import flakes
from citriage.experiments.sampling import Effort
from citriage.gate.model import Verdict
from citriage.gate.proof import NO_LUCK
from citriage.triage import inquiry, trial
from support.claude import ScriptedClaude, answer, call
from support.shop import TEST, regressed_shop

ONCE = Effort(least=1, most=1, seconds=60)
SAYS_NO_PLACE = """
[checks]
lint = '''
if grep -qF 'price * 3' src/prices.py; then echo 'error: the price is tripled'; exit 1; fi
grep -qF 'price * 2' src/prices.py || { echo 'error: no rule matches'; exit 1; }
'''
"""


def test_a_fix_that_only_trades_the_error_gives_way_to_the_revert(run, tmp_path):
    trade = call("edit", path="src/prices.py", old="price * 3", new="price + price + price")
    with ScriptedClaude(Repair=[trade, answer(result="edited", title="Add", explanation="")]) as claude:
        report = run(regressed_shop(tmp_path, {"citriage.toml": SAYS_NO_PLACE}), claude, max_retries=0)
    (failure,) = report.failures
    assert (report.status, failure.fix.method) == ("fixed", "revert")
    assert "fails because of the patch" in failure.refusals[0].reason


def test_a_test_that_the_gate_sees_pass_unpatched_is_named_flaky(run, tmp_path, monkeypatch):
    lucky = Verdict.refuse(NO_LUCK, "it passed", "It is flaky.").but(flaky=(TEST,))
    monkeypatch.setattr(trial, "judge", lambda *_, **__: lucky)
    for module, effort in [(inquiry, "SCREENING"), (flakes, "FOR_A_RATE"), (flakes, "FOR_ONE_PASS")]:
        monkeypatch.setattr(module, effort, ONCE)
    monkeypatch.setattr(flakes, "MAX_EXPLAINED", 0)
    report = run(regressed_shop(tmp_path))
    (failure,) = report.failures
    assert (failure.category, failure.outcome, report.branch) == ("flake", "flaky", None)
    assert [test.name for test in failure.flaky] == [TEST]
