"""What an automation starts when a run of ours breaks."""

from typing import Annotated
from uuid import UUID

from prefect import flow
from pydantic import Field

from citriage.blocks import results
from citriage.tasks import alarms


@flow(persist_result=False)
def alarm(run: Annotated[UUID, Field(description="The id of the flow run that broke.")]) -> None:
    """Tells a person that a run of citriage's own has crashed or failed."""
    if breakdown := alarms.read_breakdown(run):
        alarms.raise_alarm(results.open_store(), breakdown)
