"""Errors that are the user's to fix. The command line prints them as one line."""

from collections.abc import Iterable
from importlib.util import find_spec


class GemError(Exception):
    """A problem with an input or the set-up, described in one line."""


class ConfigError(GemError):
    """A cell, arm or scenario file cannot be used."""


class CheckpointError(GemError):
    """A checkpoint is missing, damaged or of another format."""


class DatasetError(GemError):
    """A dataset is missing, damaged or of another format."""


class UnknownChoiceError(GemError, ValueError):
    """A name is not among those on offer."""

    def __init__(self, kind: str, given: str, choices: Iterable[str]) -> None:
        super().__init__(f"unknown {kind} {given!r}; choose from: {', '.join(choices)}")


def need(module: str, extra: str) -> None:
    """Refuse to go on without an optional library."""
    if not find_spec(module):
        raise GemError(f"this needs {module}; install it with: pip install 'gem-conveyor[{extra}]'")
