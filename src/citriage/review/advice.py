"""A review of triage's own fixes. It adds warnings, and changes no outcome."""

from citriage.review.model import ReviewReport, Subject
from citriage.review.wording import sentence
from citriage.triage.report import Failure, Report
from citriage.workspace.repository import Repository

MOST_WARNINGS = 5


def subjects(repository: Repository, report: Report) -> dict[str, Subject]:
    """By the commit of each fix on the branch."""
    commits = [failure.fix.commit for failure in report.failures if failure.fix and failure.fix.commit]
    return {
        commit: Subject(
            origin=repository.origin, title="the fix", base=repository.resolve(f"{commit}^"), head=commit
        )
        for commit in commits
    }


def attached(report: Report, commit: str, review: ReviewReport) -> Report:
    warnings = [f"Review: {sentence(finding)}" for finding in review.findings[:MOST_WARNINGS]]
    absent = [each for each in review.reviewers if each.state != "ran"]
    for reason in dict.fromkeys(each.detail for each in absent):
        names = ", ".join(each.name for each in absent if each.detail == reason)
        warnings.append(f"Review: no answer from the {names}: {reason}")

    def warned(failure: Failure) -> Failure:
        if not (failure.fix and failure.fix.commit == commit):
            return failure
        return failure.but(fix=failure.fix.but(warnings=(*failure.fix.warnings, *warnings)))

    return report.but(failures=tuple(map(warned, report.failures)))
