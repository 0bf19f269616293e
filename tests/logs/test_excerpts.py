from uuid import UUID

from hypothesis import given
from hypothesis import strategies as st

from citriage.logs import diagnose_text
from citriage.logs.excerpts import GAP, ROOM
from citriage.logs.fingerprints import fingerprint
from citriage.logs.signatures import clues, shapes

EXIT = "##[error]Process completed with exit code 1."
BLOCK = [
    "error[E0308]: mismatched types",
    " --> src/lib.rs:1:21",
    "1 | fn f() -> u32 { true }",
    "  |  ^^^^ expected `u32`",
]
EXAMPLES = [
    example for table in (shapes(), clues()) for row in dict.fromkeys(table.rows) for _, example in row.lines
]
MARKS = [EXIT, "##[group]Run make", "##[endgroup]", "$ make", "Running after_script", "Build language: c", ""]


def chatter(count):
    return [
        f"step {hash((number,)):x} of the build is done".translate(str.maketrans("0123456789", "ghijklmnop"))
        for number in range(count)
    ]


def test_a_whole_block_survives_far_from_the_end():
    diagnosis = diagnose_text("\n".join([*chatter(3000), *BLOCK, *chatter(6000)[3000:], EXIT]))
    assert "\n".join(BLOCK) in diagnosis.excerpt
    assert diagnosis.evidence[0] == (3001, BLOCK[0])


def test_repeats_are_folded():
    excerpt = diagnose_text("\n".join([*BLOCK, *["Error: the socket is closed"] * 5000, EXIT])).excerpt
    assert excerpt.split("\n") == [*BLOCK, "Error: the socket is closed", GAP, EXIT.removeprefix("##[error]")]


def test_many_failed_tests_with_one_error_are_one_cause():
    lines = [f"FAILED tests/test_{n}.py::test_it - TypeError: total() takes 1 argument" for n in range(900)]
    (cause,) = diagnose_text("\n".join(lines)).causes
    assert len(cause.failed_tests) == 900


def test_the_order_of_failures_changes_no_fingerprint():
    lines = [f"FAILED tests/test_{file}.py::test_{test} - assert 1 == 2" for file in "ab" for test in "xy"]
    assert diagnose_text("\n".join(lines)).fingerprint == diagnose_text("\n".join(lines[::-1])).fingerprint


def test_other_tests_failing_alike_have_another_fingerprint():
    one, other = (diagnose_text(f"FAILED tests/test_a.py::test_{name} - assert 1 == 2") for name in "xy")
    assert one.fingerprint != other.fingerprint


@given(st.lists(st.sampled_from(EXAMPLES) | st.sampled_from(MARKS) | st.text(max_size=30), max_size=60))
def test_any_log_gets_a_well_formed_answer(lines):
    text = "\n".join(lines)
    diagnosis = diagnose_text(text)
    assert diagnosis.failed == bool(diagnosis.causes) == bool(diagnosis.evidence)
    for answer in (diagnosis, *diagnosis.causes):
        assert len(answer.excerpt) <= ROOM and len(answer.evidence) <= 10 and 0 <= answer.confidence <= 1
        assert all(1 <= line <= text.count("\n") + 1 for line, _ in answer.evidence)


@given(
    st.datetimes(),
    st.uuids(),
    st.integers(1024, 65535),
    st.from_regex(r"(/[a-z0-9_-]{1,9}){1,4}", fullmatch=True),
)
def test_a_fingerprint_ignores_times_ids_ports_and_folders(moment, run, port, folder):
    message = (
        f"{moment.isoformat()} run {run}: cannot open {folder}/cart.db from localhost:{port} after {port}ms"
    )
    usual = f"2026-01-01T00:00:00 run {UUID(int=7)}: cannot open /a/cart.db from 127.0.0.1:80 after 2.5s"
    assert fingerprint(message) == fingerprint(usual)
    assert fingerprint(message) != fingerprint(usual.replace("cart.db", "shop.db"))


def test_a_fingerprint_keeps_a_rules_code():
    assert fingerprint("error TS2322: no") != fingerprint("error TS2345: no")
