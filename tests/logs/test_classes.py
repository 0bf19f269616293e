import tomllib
from pathlib import Path

import pytest

from citriage.defaults import MIN_CONFIDENCE
from citriage.logs import diagnose_text

STORIES = tomllib.loads(Path(__file__).with_name("stories.toml").read_text(encoding="utf-8"))
UNSURE = STORIES.pop("unsure")


def failed(output):
    return diagnose_text(f"{output}\n##[error]Process completed with exit code 1.\n")


@pytest.mark.parametrize(
    ("category", "story"), [(category, story) for category in STORIES for story in STORIES[category]]
)
def test_class_is_told_with_confidence(category, story):
    diagnosis = failed(STORIES[category][story])
    assert (diagnosis.category, diagnosis.confidence >= MIN_CONFIDENCE) == (category, True), (
        diagnosis.reasoning
    )


@pytest.mark.parametrize("story", UNSURE)
def test_what_the_log_cannot_tell_is_left_open(story):
    diagnosis = failed(UNSURE[story])
    assert diagnosis.confidence < MIN_CONFIDENCE
    assert diagnosis.category != "flake"


@pytest.mark.parametrize(
    ("category", "story", "facts"),
    [
        ("env", "a variable in Go", {"variable": "BUCKET_NAME"}),
        ("env", "an empty secret", {"variable": "DEPLOY_URL"}),
        ("env", "a program that the image dropped", {"program": "docker-compose"}),
        ("dependency", "a name that a release dropped", {"module": "werkzeug.urls"}),
        ("dependency", "two libraries that disagree", {"package": "starlette"}),
    ],
)
def test_facts_name_what_is_missing(category, story, facts):
    assert failed(STORIES[category][story]).causes[0].facts == facts
