"""Times are of the processor, user and system, so that a busy machine changes them little."""

import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.figures import Figure
from bench.logs.accuracy import CITRIAGE

MB = 1_000_000
DIAGNOSE = [CITRIAGE, "diagnose", "--offline", "--json"]
PEER = ["logdetective==5.0.0", "drain3-improved", "jsonpickle", "cachetools"]
PEER_SAMPLE = 5  # it reads every fifth log, or it would take minutes
CAUSE = "E   KeyError: 'SHOP_API_URL'"
START = b"##[group]Run pytest\n##[endgroup]\n"
FAILURE = f"______ test_endpoint ______\n{CAUSE}\n------ Captured log call ------\n".encode()
END = b"##[error]Process completed with exit code 1.\n"


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def measure(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command[0]} ended with status {status}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MB, output)


def throughput(corpus, folder):
    """Ours is the whole process, start-up and unpacking included; the peer's is its extractor alone."""
    logs = sorted(path for path in corpus.glob("*/logs/*.log.gz") if ".pass." not in path.name)
    size = sum(len(gzip.decompress(path.read_bytes())) for path in logs)
    ours = size / median(measure([*DIAGNOSE, *logs]).seconds for _ in range(3))
    install = ["-m", "uv", "pip", "install", "--quiet", "--no-deps", "--target", folder / "peer", *PEER]
    subprocess.run([sys.executable, *install], check=True)
    peer = ["env", f"PYTHONPATH={folder / 'peer'}", sys.executable, Path(__file__).with_name("drain.py")]
    theirs = float(measure([*peer, *logs[::PEER_SAMPLE]]).output)
    yield Figure(
        "throughput / Drain's", ours / theirs, ">=", 20, f"{ours / MB:.1f} against {theirs / MB:.2f} MB/s"
    )


def start_up(folder):
    (path := folder / "small.log").write_bytes(START + FAILURE + END)
    commands = [*DIAGNOSE, path], [sys.executable, "-c", "import prefect"]
    ours, theirs = (median(measure(command).seconds for _ in range(5)) for command in commands)
    yield Figure(
        "a small log / import prefect", ours / theirs, "<", 1 / 3, f"{ours:.2f} against {theirs:.2f} s"
    )


def huge_logs(folder):
    quarter, whole, wide = (read_huge(folder, *sizes) for sizes in ((250, 0), (1000, 0), (950, 50)))
    yield Figure("memory, 1 GB log (MB)", whole.megabytes, "<", 300)
    yield Figure("memory, 1 GB with a 50 MB line (MB)", wide.megabytes, "<", 300)
    times = f"{whole.seconds:.1f} against {quarter.seconds:.1f} s"
    yield Figure("time, 1 GB / 250 MB (4 is linear)", whole.seconds / quarter.seconds, "<=", 5, times)


def read_huge(folder, megabytes, line_megabytes):
    """The failure stands in the middle, and must be found."""
    half = [chatter()] * (megabytes // 2)
    with (path := folder / "huge.log").open("wb") as log:
        log.writelines([START, *half, *[b"x" * MB] * line_megabytes, b"\n", FAILURE, *half, END])
    usage = measure([*DIAGNOSE, path])
    path.unlink()
    if json.loads(usage.output)["evidence"][0]["text"] != CAUSE:
        raise RuntimeError(f"the cause was missed in a log of {megabytes} MB")
    return usage


def chatter():
    """A megabyte of stamped, coloured lines that all differ, one in twenty with an alarming word."""
    draw, text = random.Random(0), bytearray()
    while len(text) < MB:
        said = "failed, trying again" if draw.random() < 0.05 else "was served from the cache"
        text += (
            f"2026-03-01T09:00:01.1234567Z \x1b[32mrequest\x1b[0m {draw.getrandbits(96):x} {said}\n".encode()
        )
    return bytes(text)
