"""Hands a build's result over, once a person has approved its diff."""

from citriage.errors import CitriageError
from citriage.hosting.hosted import Hosted
from citriage.hosting.model import Topic
from citriage.plans.board import Board
from citriage.text import markdown
from citriage.workspace.git import complaint
from citriage.workspace.origins import LocalOrigin

Line = list[tuple[str, str]]


def branch_name(board: Board, commit: str) -> str:
    return f"citriage/build-{board.yard.order.commit[:7]}-{commit[:7]}"


def merge(board: Board, tip: str) -> None:
    """Only as a fast-forward: anything else would be a result that no check has seen."""
    origin, branch = board.yard.repository.source, board.yard.order.branch
    if (
        not isinstance(origin, LocalOrigin)
        or not branch
        or origin.git.ask("branch", "--show-current") != branch
    ):
        raise CitriageError(f"{branch or 'the branch'} is no longer checked out")
    if (merged := origin.git.attempt("merge", "--ff-only", "--quiet", tip)).returncode:
        raise CitriageError(f"{branch} cannot be fast-forwarded: {complaint(merged)}")


def open_drafts(board: Board, hosted: Hosted, line: Line, *, for_each_task: bool) -> list[str]:
    """One draft for the whole, or a stack of them in which each is based on the one before."""
    order = board.yard.order
    starts = [order.commit, *(commit for _, commit in line)]
    steps = [([task], commit) for (task, commit), start in zip(line, starts, strict=False) if commit != start]
    parts = steps if for_each_task else [(list(dict.fromkeys(task for task, _ in line)), line[-1][1])]
    repository, base, links = hosted.fetch(order.commit), order.branch or hosted.facts().default_branch, []
    for tasks, commit in parts:
        branch = branch_name(board, commit)
        topic = Topic(name=branch)
        hosted.count_pull(topic)
        hosted.desk.push(repository, branch, commit)
        links.append(
            hosted.desk.draft(topic, branch, base, f"Build {', '.join(tasks)}", _body(board, tasks)).link
        )
        base = branch
    return links


def _body(board: Board, tasks: list[str]) -> str:
    lines = ["Each task passed these commands by itself, and again with all the tasks merged.", ""]
    for task in map(board.graph.tasks.__getitem__, tasks):
        lines.append(f"- **{markdown(task.id)}**: {markdown(task.goal or task.run)}")
        lines += [f"  - {level}: {markdown(command)}" for level, command in task.acceptance]
    return "\n".join(lines)
