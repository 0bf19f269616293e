"""Finds the steps that failed, from the marks that each CI system leaves."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple


class Step(NamedTuple):
    name: bytes | None
    start: int
    output: int
    """Where the step's own output begins, after any echo of its script and settings."""
    end: int
    annotated: tuple[int, ...] = ()
    """The lines that the runner marks as errors."""


# Below, the text starts with a line feed, and an offset is that of the line feed before a line.
_GITHUB_JOB = re.compile(rb"\nCurrent runner version")
_GITHUB_MARK = re.compile(
    rb"\n(?:##\[group\]Run (?P<run>.*)|(?P<error>##\[error\])|Post job cleanup|Cleaning up orphan)"
)
_GITHUB_EXIT = b"\n##[error]Process completed with exit code"
_ACTION = re.compile(rb"[\w.-]+/[^\s@]+@\S+")
_TRAVIS_VERDICT = re.compile(rb'" (?:failed and )?exited with (?P<status>\d+)(?: during \w*)?\.\n')
_TRAVIS_STOP = re.compile(
    rb"\n(?:No output has been received in|The (?:job|log length has) exceeded the).*\n"
)
_GITLAB_EXIT = re.compile(rb"exit (?:code|status) (?!137)")
_GITLAB_UPLOAD = re.compile(rb"\nUploading artifacts for successful job")
_GITLAB_AFTER = re.compile(
    rb"\n(?:Running after[_ ]script|(?:Uploading artifacts|Saving cache) for failed|Cleaning up (?:project|file))"
)
_JENKINS_VERDICT = re.compile(
    rb"\n(?:Build step .* (?:marked build as|changed build result)|Finished: [FUA]).*\n"
)
_JENKINS_START = re.compile(rb"\n(?:\[Pipeline\] (?:sh|bat|powershell)\b|\[[^\]\n]+\] \$ )")
_PASSED = re.compile(
    rb"\n(?:Done\. Your build exited with 0|Job succeeded|Finished: SUCCESS|Cleaning up orphan)"
)


def find_failed_steps(text: bytes) -> list[Step] | None:
    """By line index. None where no CI system says how the job ended, and empty where it passed."""
    text = b"\n" + text
    for reader in (_github, _travis, _gitlab, _jenkins):
        if steps := reader(text):
            return _by_line(text, steps)
    return [] if _PASSED.search(text, max(0, len(text) - 2000)) else None


def _github(text: bytes) -> list[Step]:
    """`gh run view --log` prints all the jobs of a run, one after another."""
    if b"\n##[error]" not in text:
        return []
    starts = [mark.start() for mark in _GITHUB_JOB.finditer(text)]
    return [step for job in pairwise([0, *starts, len(text) - 1]) for step in _failed_in_job(text, *job)]


def _failed_in_job(text: bytes, start: int, end: int) -> list[Step]:
    """A step that passes may annotate errors too; but an action that fails prints no exit code."""
    steps = list(_annotated_steps(text, start, end))
    exited = [step for step in steps if text.startswith(_GITHUB_EXIT, step.annotated[-1])]
    last = ([step for step in steps if step.name] or steps)[-1:]
    if not exited:
        return last
    return exited + [
        step for step in last if step.start >= exited[-1].end and _ACTION.fullmatch(step.name or b"")
    ]


def _annotated_steps(text: bytes, start: int, end: int) -> Iterator[Step]:
    name, errors = None, list[int]()
    for mark in _GITHUB_MARK.finditer(text, start, end):
        edge = mark.start()
        if mark["error"]:
            errors.append(edge)
            if not text.startswith(_GITHUB_EXIT, edge):
                continue
            edge = text.find(b"\n", mark.end())
        if errors:
            yield _github_step(text, name, start, edge, errors)
        name, start, errors = mark["run"], edge, []
    if errors:
        yield _github_step(text, name, start, end, errors)


def _github_step(text: bytes, name: bytes | None, start: int, end: int, errors: list[int]) -> Step:
    output = max(start, text.find(b"\n##[endgroup]", start, errors[0])) if name else start
    return Step(name, start, output, end, tuple(errors))


def _travis(text: bytes) -> list[Step]:
    steps: list[Step] = []
    searched = 0
    for verdict in _TRAVIS_VERDICT.finditer(text):
        said = text.rfind(b'The command "', searched, verdict.start())  # other tools say "exited with" too
        if said >= 0 and verdict["status"] != b"0":
            command = text[said : verdict.start()].partition(b'"')[2].partition(b"\n")[0]
            floor = steps[-1].end if steps else 0
            start = max(floor, text.rfind(b"\n$ " + command.strip()[:60], floor, said))
            steps.append(Step(command, start, start, text.find(b"\n", said)))
        searched = verdict.end()
    return steps or _travis_without_verdict(text)


def _travis_without_verdict(text: bytes) -> list[Step]:
    """Travis stopped the job; or under `set -e` a failing command took the whole script with it."""
    if text.find(b"\nBuild language: ", 0, 1 << 14) < 0 or b"exited with 0." in text[-200:]:
        return []
    if stop := _TRAVIS_STOP.search(text):
        return [_last_command(text, b"\n$ ", 0, stop.end() - 1)]
    return [_last_command(text, b"\n$ ", 0, len(text) - 1)._replace(start=0, output=0)]


def _gitlab(text: bytes) -> list[Step]:
    if (verdict := text.rfind(b"\nERROR: Job failed")) < 0:
        return []
    end = text.find(b"\n", verdict + 1)
    after = _GITLAB_AFTER.search(text, 0, verdict)
    script = _last_command(text, b"\n$ ", 0, after.start() if after else end)
    # A lost machine, a time limit or a failed upload is told after the script, by the runner.
    by_runner = not _GITLAB_EXIT.search(text, verdict, end) or _GITLAB_UPLOAD.search(text, script.end, end)
    return [script._replace(end=end) if by_runner else script]


def _jenkins(text: bytes) -> list[Step]:
    if b"\nFinished: " not in text[-2000:] or not (verdict := _JENKINS_VERDICT.search(text)):
        return []
    end = verdict.end() - 1
    if (skipped := text.find(b" skipped due to earlier failure")) >= 0:
        end = text.find(b"\n", skipped)
    elif (post := text.find(b"\n[Pipeline] { (Declarative: Post Actions)")) >= 0:
        end = post
    starts = [mark.start() for mark in _JENKINS_START.finditer(text, 0, end)] or [0]
    # A scripted pipeline does not say which of its commands failed.
    start = 0 if b"\n[Pipeline]" in text and end == verdict.end() - 1 else starts[-1]
    return [_last_command(text, b"\n+ ", start, end)._replace(start=start, output=start)]


def _last_command(text: bytes, prompt: bytes, floor: int, end: int) -> Step:
    if (start := text.rfind(prompt, floor, end)) < 0:
        return Step(None, floor, floor, end)
    return Step(text[start + len(prompt) : text.find(b"\n", start + 1)], start, start, end)


def _by_line(text: bytes, steps: list[Step]) -> list[Step]:
    lines, line, done = {}, 0, 0
    for offset in sorted({offset for _, *edges, annotated in steps for offset in (*edges, *annotated)}):
        line += text.count(b"\n", done, offset)
        lines[offset], done = line, offset
    return [
        Step(name, lines[start], lines[output], lines[end], tuple(lines[error] for error in annotated))
        for name, start, output, end, annotated in steps
    ]
