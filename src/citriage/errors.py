"""Errors say whose problem it is. The command line prints each as one line."""


class CitriageError(Exception):
    """Something that a person must look at."""

    exit_status = 1


class InputError(CitriageError):
    """The call or its input is wrong."""

    exit_status = 2


class StateError(CitriageError):
    """A stored record cannot be read or written."""


class ServerAway(StateError):
    """Prefect's server failed, which says nothing of the work in hand. Its argument is the fault."""

    def __str__(self) -> str:
        fault = str(self.args[0]).partition("\n")[0] or type(self.args[0]).__name__
        return f"the Prefect server has failed ({fault}): run this again to go on"


class ServiceError(CitriageError):
    """An outside service failed or refused."""


class CapReached(CitriageError):
    """The next model call could pass a cap on spend or tokens."""


class Cancelled(CitriageError):
    def __init__(self) -> None:
        super().__init__("the run was cancelled")
