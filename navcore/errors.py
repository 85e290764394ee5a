"""The exceptions that navcore raises for bad input."""


class NavError(Exception):
    """The base of all navcore's errors. The message is written for the user.

    A call that raises one has changed nothing. A search that finds no route raises nothing, and
    reports that in `Route.status`.
    """


class InputError(NavError, ValueError):
    """An argument, a message or a source file cannot be used. This is also a `ValueError`."""


class MapError(NavError):
    """A map is missing, damaged, too new or closed, or lacks the model or grid asked for."""


class LimitError(NavError):
    """A request is past one of the limits in docs/limits.md, and was refused before any work."""


class ProcessorError(NavError):
    """This processor cannot run prebuilt kernels."""

    def __init__(self) -> None:
        super().__init__("this processor is too old: navcore needs SSE4.2 and POPCNT")
