import gzip
import tracemalloc
import zipfile
from dataclasses import replace

import pytest

from citriage.errors import InputError
from citriage.logs import diagnose, diagnose_text, read_text, reading, signatures, sources

LINES = [
    "##[group]Run pytest",
    "##[endgroup]",
    "______ test_total ______",
    "E   assert 2 == 3",
    "FAILED tests/test_cart.py::test_total - assert 2 == 3",
    "##[error]Process completed with exit code 1.",
]
CLEAN = "\n".join([*LINES, ""])
STAMP = "2026-03-01T09:00:01.1234567Z "


def each(form):
    return "".join(form.format(line) for line in LINES).encode()


SAVED = {
    "BOM": b"\xef\xbb\xbf" + each(STAMP + "{}\n"),
    "CRLF": each("{}\r\n"),
    "CR CR LF": each("{}\r\r\n"),
    "no last line feed": CLEAN.rstrip().encode(),
    "colours": each("\x1b[1;31m{}\x1b[0m\n"),
    "spelt colours": each("^[[1;31m{}^[[0m\n"),
    "links": each("\x1b]8;;file:///a\x1b\\{}\x1b]8;;\x1b\\\n"),
    "progress bars": each(STAMP + " 10%\r 99% error\r{}\r \n"),
    "stray bytes": CLEAN.replace("assert", "\0assert", 1).encode(),
    "gh columns": b"test\tRun pytest\t\xef\xbb\xbf" + each("test\tRun pytest\t" + STAMP + "{}\n")[16:],
    "Jenkins stamps": each("[2026-03-01T09:00:01.123Z] {}\n"),
    "GitLab stamps": each(STAMP + "01O {}\n"),
    "gzip": gzip.compress(CLEAN.encode()),
}


def saved(folder, content):
    (path := folder / "job.log").write_bytes(content)
    return path


def in_job(job):
    clean = diagnose_text(CLEAN)
    return replace(clean, job=job, causes=(replace(clean.causes[0], job=job),))


def zipped(folder, members):
    with zipfile.ZipFile(path := folder / "logs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("form", SAVED)
def test_a_log_as_people_save_it_reads_as_a_clean_one(tmp_path, form):
    assert diagnose(saved(tmp_path, SAVED[form])) == diagnose_text(CLEAN)


def test_a_logs_text_is_clean_redacted_and_line_for_line(tmp_path):
    path = saved(tmp_path, gzip.compress(SAVED["colours"] + b"\nDB_PASSWORD=hunter2"))
    assert read_text(path) == f"{CLEAN}\nDB_PASSWORD=[redacted]\n"


def test_bytes_that_are_not_utf8_hide_nothing(tmp_path):
    diagnosis = diagnose(saved(tmp_path, CLEAN.encode().replace(b"E   assert 2", b"E   assert \xff\xfe 2")))
    assert diagnosis.evidence[0].line == 4


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (bytes(range(256)) * 9, "binary"),
        (CLEAN.encode("utf-16"), "is UTF-16"),
        (CLEAN.encode("utf-16-le"), "UTF-16"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        (b"PK\3\4 cut off", "cannot be read"),
    ],
)
def test_what_is_no_log_is_refused_by_name(tmp_path, content, complaint):
    with pytest.raises(InputError, match=rf"job\.log: .*{complaint}"):
        diagnose(saved(tmp_path, content))


def test_a_log_past_the_limit_is_refused_unread(tmp_path):
    with (path := saved(tmp_path, CLEAN.encode())).open("ab") as sparse:
        sparse.truncate(sources.LARGEST + 1)
    with pytest.raises(InputError, match="larger than 2 GB"):
        diagnose(path)


def test_the_limit_counts_unpacked_bytes_whatever_the_file_claims(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "LARGEST", 5000)
    small_last_member = gzip.compress(CLEAN.encode() * 99) + gzip.compress(b"done\n")
    for path in saved(tmp_path, small_last_member), zipped(tmp_path, {"0_test.txt": CLEAN * 99}):
        with pytest.raises(InputError, match="larger than"):
            diagnose(path)


def test_twelve_jobs_with_one_cause_are_one_cause(tmp_path):
    members = {f"{n}_test ({n}).txt": CLEAN for n in range(12)} | {
        f"test ({n})/2_Run.txt": CLEAN for n in range(12)
    }
    members |= {
        "12_docs.txt": "Cleaning up orphan processes",
        "13_slow.txt": "##[error]The operation was canceled.",
    }
    assert diagnose(zipped(tmp_path, members)) == in_job("0_test (0).txt")


def test_jobs_with_different_causes_are_all_shown(tmp_path):
    members = {"0_test.txt": CLEAN, "1_deploy.txt": f"Error: DEPLOY_KEY is not set\n{LINES[-1]}"}
    diagnosis = diagnose(zipped(tmp_path, members))
    assert [(cause.job, cause.category) for cause in diagnosis.causes] == [
        ("0_test.txt", "bug"),
        ("1_deploy.txt", "env"),
    ]
    assert "assert 2 == 3" in diagnosis.excerpt and "DEPLOY_KEY" in diagnosis.excerpt


def test_a_zip_of_steps_alone_is_read_in_order(tmp_path):
    members = {"test/10_Post.txt": "Post job cleanup.\n", "test/9_Run.txt": CLEAN}
    assert diagnose(zipped(tmp_path, members)) == in_job("test/")


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 1 << 16)
    monkeypatch.setattr(reading, "WHOLE_BYTES", 1 << 17)
    monkeypatch.setattr(signatures, "REMEMBERED_BYTES", 1 << 17)


FILLERS = {
    "repeats": lambda: b"the request failed on try 7, and will be sent again\n" * 80_000,
    "one line": lambda: b"x" * 5_000_000 + b"\n",
    "long alarms": lambda: b"".join(b"it failed " + b"x" * size + b"\n" for size in range(30_000, 30_200)),
}


@pytest.mark.parametrize("kind", FILLERS)
def test_a_failure_deep_in_a_huge_log_is_found_in_little_memory(tmp_path, little_room, kind):
    filler = FILLERS[kind]()
    start, report, end = ("\n".join([*part, ""]).encode() for part in (LINES[:2], LINES[2:5], LINES[5:]))
    path = saved(tmp_path, start + filler + report + filler + end)
    expected = diagnose_text(CLEAN)
    tracemalloc.start()
    diagnosis = diagnose(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert diagnosis.evidence[0] == (filler.count(b"\n") + 4, "E   assert 2 == 3")
    assert (diagnosis.step, diagnosis.fingerprint) == ("pytest", expected.fingerprint)
    assert peak < len(filler)
