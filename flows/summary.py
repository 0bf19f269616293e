"""Tells the team how CI has fared."""

from typing import Annotated

from prefect import flow
from pydantic import Field

from citriage.blocks import results
from citriage.operator import load_operator
from citriage.tasks import rounds
from citriage.unattended.summary import Summary


@flow(persist_result=False)
def summary(
    days: Annotated[float, Field(gt=0, le=366, description="How many days it covers.")] = 7,
) -> Summary:
    """Posts failures by class, the fate of fixes, time to green, the worst flakes, spend and fixes to spot-check."""
    store, operator = results.open_store(), load_operator()
    drawn = rounds.draw_summary(store, operator, days)
    rounds.post_summary(store, operator.slack.health, drawn)
    return drawn
