"""Good input of every kind, gathered from the tests and the manual."""

import ast
import gzip
import io
import re
import tomllib
import zipfile
from functools import cache

from support.docs import PAGES, ROOT, examples
from support.gate_corpus import corpus


def files(pattern):
    return [path.read_bytes() for path in sorted(ROOT.glob(pattern))]


def manual(language, pattern=""):
    return [text.encode() for page in PAGES for text in examples(page, language) if re.search(pattern, text)]


def literals(folders, pattern):
    """The texts in these folders' tests that match."""
    texts = (text for folder in folders.split() for text in _texts_in(folder) if re.search(pattern, text))
    return [text.encode(errors="replace") for text in dict.fromkeys(texts)]


@cache
def _texts_in(folder):
    nodes = (node for source in files(f"tests/{folder}/*.py") for node in ast.walk(ast.parse(source)))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def logs():
    outputs = files("tests/logs/outputs/*.log")
    frames = [
        b"##[group]Run make\n##[endgroup]\n%s##[error]Process completed with exit code 1.\nPost job cleanup.\n",
        b'\nBuild language: c\n$ make\n%sThe command "make" exited with 2.\n\nDone. Your build exited with 1.\n',
        b"$ make\n%sRunning after_script\nERROR: Job failed: exit code 1\n",
        b"[Pipeline] sh\n+ make\n%sStage skipped due to earlier failure(s)\nFinished: FAILURE\n",
    ]
    rows = (
        row
        for table in files("src/citriage/logs/*/*.toml")
        for group in tomllib.loads(table.decode()).values()
        for row in group.values()
    )
    signatures = ["".join(f"{line}\n" for _, line in row["lines"]).encode() for row in rows]
    return outputs + [frames[number % 4] % log for number, log in enumerate(outputs * 3 + signatures)]


def packed(log):
    archives = [io.BytesIO() for _ in range(4)]
    methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
    for archive, method in zip(archives, methods, strict=True):
        with zipfile.ZipFile(archive, "w") as writer:
            for name in ("0_test.txt", "test/1_Set up.txt", "lint é/2_Run.txt"):
                writer.writestr(zipfile.ZipInfo(name), log, method)
    return [gzip.compress(log, mtime=0), *(archive.getvalue() for archive in archives)]


@cache
def _patched():
    projects = (
        patch.files | patch.edited(patch.files) for patch in corpus() if "citriage.toml" not in patch.edit
    )
    pairs = (pair for project in projects for pair in project.items())
    return [(path, text.encode()) for path, text in dict.fromkeys(pairs) if text]


def project_files(pattern):
    """Of the gate's projects, before and after each patch."""
    return [content for path, content in _patched() if re.search(pattern, path)]
