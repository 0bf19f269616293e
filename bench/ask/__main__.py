"""How often the right page is among the first five passages, and what a second question costs."""

import argparse
import random
import resource
import sqlite3
import tomllib
from contextlib import ExitStack
from pathlib import Path

from bench.figures import Figure, conclude, scratch
from bench.repair.scenario import Workshop
from bench.repair.sources import from_pypi
from citriage.asking.index import TOKENIZE
from citriage.asking.words import WORD
from citriage.workspace.repository import Repository
from support.asking import library_of
from support.prefect_server import citriage
from support.repos import Repo

PROJECTS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text())
FIRST = 5
FILES = 10_000


def finding(folder: Path, name: str) -> list[Figure]:
    """The whole source package is searched: its code, tests and changelogs compete with its docs."""
    project = PROJECTS[name]
    repo = Repo(from_pypi(Workshop(folder, folder / "downloads", ExitStack()), name, project["version"]))
    repo.commit("Import")
    library, plain = library_of(repo), plain_search(repo)
    ours = theirs = 0
    for question, pages in project["questions"].items():
        right = {project["folder"] + page for page in pages}
        assert all((repo.path / page).exists() for page in right), right
        found = right.intersection(passage.page for passage in library.search([question])[:FIRST])
        ours, theirs = ours + bool(found), theirs + bool(right.intersection(plain(question)))
        if not found:
            print(f"{name} missed: {question}")
    count = len(project["questions"])
    title = f"{name}: right page in the first five, of {count} questions"
    return [Figure(title, ours / count, ">=", 0.9, f"{theirs / count:.3g} with plain BM25")]


def plain_search(repo: Repo):
    """The baseline: the same engine and stemmer, over whole files, with every word of the question."""
    repository, database = Repository.open(repo.path), sqlite3.connect(":memory:")
    files = repository.read_many(repository.head, repository.files(repository.head))
    database.execute(f"CREATE VIRTUAL TABLE files USING fts5(path, text, {TOKENIZE})")
    texts = (
        (path, content.decode(errors="replace")) for path, content in files.items() if b"\0" not in content
    )
    database.executemany("INSERT INTO files VALUES (?, ?)", texts)

    def search(question: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in WORD.findall(question))
        return [
            path
            for (path,) in database.execute("SELECT path FROM files(?) ORDER BY rank LIMIT ?", [words, FIRST])
        ]

    return search


def reindexing(folder: Path) -> list[Figure]:
    chance, words = random.Random(0), [f"word{number}" for number in range(20_000)]

    def text() -> str:
        return "\n".join(
            " ".join(words[int(len(words) ** chance.random()) - 1] for _ in range(8)) for _ in range(40)
        )

    repo = Repo(
        folder / "large", {f"part{n % 100}/file{n}.{'py' if n % 4 else 'md'}": text() for n in range(FILES)}
    )
    first, second = (
        cpu_seconds(repo, "What is word70 to word900?"),
        cpu_seconds(repo, "What is word3 to word501?"),
    )
    again = indexed(repo)
    repo.commit("Change one file", {"part0/file0.md": text()})
    return [
        Figure(f"documents indexed again, {FILES:,} unchanged files", again, "==", 0),
        Figure(
            "documents indexed after a commit to one file", indexed(repo), "<=", 2, "the file and the commit"
        ),
        Figure(
            "second question, CPU seconds", second, "<=", round(first / 5, 2), f"{first:.3g} for the first"
        ),
    ]


def indexed(repo: Repo) -> int:
    library = library_of(repo)
    library.search(["word70"])
    return sum(library.indexed.values())


def cpu_seconds(repo: Repo, question: str) -> float:
    """Of the whole command."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert citriage("ask", question, "--json", cwd=repo.path).json["passages"]
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parts = [*PROJECTS, "reindexing"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    figures = []
    with scratch() as folder:
        for part in parser.parse_args().only or parts:
            figures += finding(folder, part) if part in PROJECTS else reindexing(folder)
    conclude(figures)


if __name__ == "__main__":
    main()
