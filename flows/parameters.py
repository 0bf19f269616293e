"""The parameters that several flows have, as the Prefect UI's form describes them."""

from typing import Annotated

from pydantic import Field

from citriage.operator import Mode

Repository = Annotated[str, Field(description="OWNER/REPO, or a repository's path on the worker.")]
DryRun = Annotated[bool, Field(description="Show every write, and make none.")]
LesserMode = Annotated[Mode | None, Field(description="On GitHub: less than the operator's file allows.")]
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
