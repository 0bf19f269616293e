import pytest

from citriage.logs import diagnose_text

NOISE = "error: a warning in a step that passed"
CAUSE = "frob: error: the widgets do not line up"
CLEAN_UP = "fatal: No space left on device while saving the cache"

JOBS = {
    "github": f"""##[group]Run make setup\n##[endgroup]\n##[error]{NOISE}
##[group]Run make check\necho "error: only the script"\n##[endgroup]\n{CAUSE}
##[error]Process completed with exit code 2.\nPost job cleanup.\n{CLEAN_UP}\nCleaning up orphan processes""",
    "github action": f"""##[group]Run make setup\n##[endgroup]\n{NOISE}
##[group]Run make check\n##[endgroup]\n##[error]{CAUSE}\nPost job cleanup.\n{CLEAN_UP}""",
    "gitlab": f"""section_start:1:step_script\r\x1b[0KExecuting "step_script"\n$ make setup\n{NOISE}
$ make check\n{CAUSE}\nsection_end:2:step_script\r\x1b[0KRunning after_script\n$ ./save\n{CLEAN_UP}
ERROR: Job failed: exit code 2""",
    "travis": f"""travis_time:start:1\r\x1b[0K$ make setup\n{NOISE}\nThe command "make setup" exited with 0.
$ make check\n{CAUSE}\n"frob" exited with 4.\nThe command "make check" exited with 2.\n$ ./save\n{CLEAN_UP}
Done. Your build exited with 1.""",
    "jenkins": f"""[shop] $ /bin/sh -xe /tmp/1.sh\n+ make setup\n{NOISE}\n[shop] $ /bin/sh -xe /tmp/2.sh
+ make check\n{CAUSE}\nBuild step 'Execute shell' marked build as failure\n{CLEAN_UP}\nFinished: FAILURE""",
    "jenkins pipeline": f"""[Pipeline] sh\n+ make setup\n{NOISE}\n[Pipeline] sh\n+ make check\n{CAUSE}
[Pipeline] {{ (Declarative: Post Actions)\n[Pipeline] sh\n+ ./save\n{CLEAN_UP}\nFinished: FAILURE""",
}


@pytest.mark.parametrize("system", JOBS)
def test_only_the_failed_step_decides(system):
    assert diagnose_text(JOBS[system].replace("\r", "")) == diagnose_text(JOBS[system])
    diagnosis = diagnose_text(JOBS[system])
    assert (diagnosis.step, diagnosis.evidence[0].text) == ("make check", CAUSE)
    assert diagnosis.evidence[0].line == JOBS[system].split(CAUSE)[0].count("\n") + 1
    assert [cause.category for cause in diagnosis.causes] == ["unknown"]


@pytest.mark.parametrize(
    "log",
    [
        f"{NOISE}\nPost job cleanup.\nCleaning up orphan processes",
        f"{NOISE}\nJob succeeded",
        f"{NOISE}\nDone. Your build exited with 0.",
        f"{NOISE}\nFinished: SUCCESS",
        "ValueError: logged by a test\n===== 5 passed in 0.1s =====",
        "compiled 3 files, 0 errors",
        "",
    ],
)
def test_a_log_with_no_failure_says_so(log):
    diagnosis = diagnose_text(log)
    assert (diagnosis.failed, diagnosis.causes, diagnosis.reasoning) == (
        False,
        (),
        "The log shows no failure.",
    )


def test_a_silent_step_is_known_by_its_command():
    def silent(command):
        return diagnose_text(
            f"##[group]Run {command}\n##[endgroup]\n##[error]Process completed with exit code 1."
        )

    assert silent("test -f dist/app").evidence[0].text == "Run test -f dist/app"
    assert silent("test -f dist/app").fingerprint != silent("grep -q v2 VERSION").fingerprint


def test_each_failed_step_gives_its_cause():
    ending = "##[error]Process completed with exit code 1."
    log = f"""##[group]Run mypy\n##[endgroup]\ncart.py:6: error: Bad type\n{ending}
##[group]Run ./deploy\n##[endgroup]\nError: DEPLOY_KEY is not set\n{ending}"""
    causes = diagnose_text(log).causes
    assert [cause.category for cause in causes] == ["bug", "env"]
    assert "DEPLOY_KEY" not in causes[0].excerpt
    assert "Bad type" not in causes[1].excerpt


def test_what_the_green_run_also_printed_is_discounted():
    habit = "Error: telemetry is unreachable, attempt 3"
    red = f"the widgets are invalid\n{habit}\n##[error]Process completed with exit code 1."
    assert diagnose_text(red).evidence[0].text == habit
    assert diagnose_text(red, passing=habit.replace("3", "1")).evidence[0].text == "the widgets are invalid"


def test_the_jobs_of_a_whole_run_are_each_judged():
    endings = [
        "cart.py:6: error: Bad type\n##[error]Process completed with exit code 1.",
        "##[error]The operation was canceled.",
        "##[error]Input required and not supplied: token\nPost job cleanup.\n##[error]Nothing to save",
        "cart.py:6: error: Bad type\n##[error]Process completed with exit code 1.",
    ]
    log = "\n".join(
        f"Current runner version: 2\n##[group]Run it\n##[endgroup]\n{ending}" for ending in endings
    )
    assert [cause.category for cause in diagnose_text(log).causes] == ["bug", "env"]


def test_a_failure_of_no_known_class_is_still_a_cause_beside_others():
    ending = "##[error]Process completed with exit code 1."
    outputs = "cart.py:6: error: Bad type", CAUSE, "nothing to upload"
    log = "\n".join(f"##[group]Run it\n##[endgroup]\n{output}\n{ending}" for output in outputs)
    assert [cause.category for cause in diagnose_text(log).causes] == ["bug", "unknown"]
