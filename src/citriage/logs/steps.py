"""Finds the steps that failed, from the marks that each CI system leaves."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    name: bytes | None
    start: int
    output: int
    """Where the step's own output begins, after any echo of its script and settings."""
    end: int


# Here the text starts with a line feed, and an offset is that of the line feed before a line.
Reader = Callable[[bytes], list[Step] | None]
"""None: not this system's log, or it does not say how the job ended. Empty: the job passed."""

_GITHUB_MARK = re.compile(
    rb"\n(?:##\[group\]Run (?P<run>.*)|(?P<post>Post job cleanup|Cleaning up orphan|Current runner version).*"
    rb"|##\[error\](?P<exit>Process completed with exit code)?)"
)
_TRAVIS_FAILURE = re.compile(rb'" (?:failed and )?exited with [1-9]\d*(?: during .*)?\.\n')
_TRAVIS_STOP = re.compile(
    rb"\n(?:No output has been received in|The (?:job|log length has) exceeded the).*\n"
)
_TRAVIS_DONE = re.compile(rb"exited with 0\.")
_GITLAB_AFTER = re.compile(
    rb"\n(?:Running after[_ ]script|Uploading artifacts for failed|Saving cache for failed|Cleaning up (?:project|file))"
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
    if b"\n##[error]" not in text:
        return []
    exited, annotated = [], []
    name, start, errors = None, 0, list[re.Match[bytes]]()
    for mark in [*_GITHUB_MARK.finditer(text), None]:
        if mark and mark[0].startswith(b"\n##[error]"):
            errors.append(mark)
            if not mark["exit"]:
                continue
            exited.append(_github_step(text, name, start, text.find(b"\n", mark.end())))
            name, start = None, exited[-1].end
        else:
            end = mark.start() if mark else len(text) - 1
            annotated += [_github_step(text, name, start, end)] if errors else []
            name, start = mark and mark["run"], end
        errors = []
    # A step that passes may annotate errors too; but an action that fails prints no exit code.
    return exited or annotated[-1:]


def _github_step(text: bytes, name: bytes | None, start: int, end: int) -> Step:
    return Step(name, start, max(start, text.find(b"\n##[endgroup]", start, end)) if name else start, end)


def _travis(text: bytes) -> list[Step]:
    steps: list[Step] = []
    for verdict in _TRAVIS_FAILURE.finditer(text):
        floor = steps[-1].end if steps else 0
        if (said := text.rfind(b'\nThe command "', floor, verdict.start())) >= 0:
            command = text[said + 14 : verdict.start()].partition(b"\n")[0]
            start = max(floor, text.rfind(b"\n$ " + command.strip()[:60], floor, said))
            steps.append(Step(command, start, start, text.find(b"\n", said + 1)))
    if not steps and (stop := _TRAVIS_STOP.search(text)):
        return [_last_command(text, b"\n$ ", 0, stop.end() - 1)]
    # Under `set -e` a failing command takes the whole script with it, before any verdict.
    if (
        not steps
        and text.find(b"\nBuild language: ", 0, 1 << 14) > 0
        and not _TRAVIS_DONE.search(text[-4000:])
    ):
        return [_last_command(text, b"\n$ ", 0, len(text) - 1)]
    return steps


def _gitlab(text: bytes) -> list[Step]:
    if (verdict := text.rfind(b"\nERROR: Job failed")) < 0:
        return []
    end = text.find(b"\n", verdict + 1)
    if not (after := _GITLAB_AFTER.search(text, 0, verdict)):
        return [_last_command(text, b"\n$ ", 0, end)]
    script = _last_command(text, b"\n$ ", 0, after.start())
    # Only the runner's last line tells of a lost machine, a time limit or a failed upload.
    by_script = re.search(rb"exit (?:code|status) (?!137)", text[verdict:end])
    uploaded = (
        b"\nFATAL: " not in text[after.start() : verdict]
        or b"for failed job" in after[0] + text[after.end() : verdict]
    )
    return [script if by_script and uploaded else script._replace(end=end)]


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
    for offset in sorted({offset for step in steps for offset in step[1:]}):
        line += text.count(b"\n", done, offset)
        lines[offset], done = line, offset
    return [Step(step.name, lines[step.start], lines[step.output], lines[step.end]) for step in steps]
