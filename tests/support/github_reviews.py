"""Reviews of pull requests on the GitHub stand-in. Importing this adds them."""

from unidiff import PatchSet

from support import github_shapes as shapes
from support.github_routes import Refusal, found, paged, route
from support.github_state import FakeReview


@route("GET", "~/pulls/{pull_number}/reviews", "pull_requests")
def list_reviews(ask, pull_number):
    reviews = found(ask.hosted.numbered.get(pull_number)).reviews
    return paged(ask, reviews, lambda review: shapes.review(ask.hosted, review))


@route("POST", "~/pulls/{pull_number}/reviews", "pull_requests")
def add_review(ask, pull_number):
    pull, commit, comments = (
        found(ask.hosted.numbered.get(pull_number)),
        ask.body["commit_id"],
        ask.body["comments"],
    )
    shown = {
        (file.path, "LEFT", line.source_line_no)
        if line.is_removed
        else (file.path, "RIGHT", line.target_line_no)
        for file in PatchSet(ask.hosted.repo.git("diff", f"{pull.base}...{commit}"))
        for hunk in file
        for line in hunk
    }
    if any((each["path"], each["side"], each["line"]) not in shown for each in comments):
        raise Refusal(422, "Unprocessable Entity", errors=["Line could not be resolved"])
    review = FakeReview(
        next(ask.github.ids), pull_number, ask.login, ask.body["body"], commit=commit, comments=comments
    )
    pull.reviews.append(review)
    return shapes.review(ask.hosted, review)


@route("PUT", "~/pulls/{pull_number}/reviews/{review_id}", "pull_requests")
def edit_review(ask, pull_number, review_id):
    reviews = found(ask.hosted.numbered.get(pull_number)).reviews
    review = found(next((each for each in reviews if each.id == review_id), None))
    review.body = ask.body["body"]
    return shapes.review(ask.hosted, review)
