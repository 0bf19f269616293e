"""The parameters that every flow has, as the Prefect UI's form describes them."""

from typing import Annotated

from pydantic import Field

MaxSpend = Annotated[float, Field(ge=0, description="A hard cap on what the models cost, in US dollars.")]
MaxTokens = Annotated[int, Field(ge=0, description="A hard cap on the tokens that the models use.")]
ApprovalTimeout = Annotated[
    float, Field(ge=0, description="The hours after which a request for approval is a no.")
]
WaitForApproval = Annotated[
    bool,
    Field(
        description="Pause until an approval is answered. Otherwise the run ends, and a later one carries on."
    ),
]
NoSandbox = Annotated[
    bool, Field(description="Where bubblewrap is missing, run a local repository's commands without it.")
]
