"""What goes into a batch, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Generic, TypeVar

Value = TypeVar("Value")

ShareListener = Callable[[str, float], None]
"""Hears a job's key and how much of the job is done, from 0 to 1."""


@dataclass(frozen=True)
class Job(Generic[Value]):
    """One piece of work. It and its value are pickled, so use `partial` on a module's function."""

    key: str
    """Names the job, once in its batch."""
    work: Callable[[], Value]


@dataclass(frozen=True)
class Done(Generic[Value]):
    """A job that returned a value."""

    key: str
    value: Value
    printed: str = ""
    """The end of what the job wrote to standard output and standard error."""
    resumed: bool = False
    """The value comes from the journal."""


class Cause(Enum):
    """Why a job has no value."""

    REFUSED = "refused"
    """It raised InputError."""
    RAISED = "raised"
    TIMED_OUT = "timed out"
    DIED = "died"


@dataclass(frozen=True)
class Failed:
    """A job that gave no value."""

    key: str
    cause: Cause
    message: str
    printed: str = ""
    """The end of what the job wrote, with the traceback of where it raised, hung or crashed."""
    signal: int | None = None
    """The signal that killed its process."""
    error_type: str = ""
    """The name of the exception that it raised."""
