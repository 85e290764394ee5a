"""Everything that navcore raises for bad input."""


class NavError(Exception):
    """The base of navcore's errors. The message is written for the user."""


class InputError(NavError, ValueError):
    """An argument, a message or a source file cannot be used."""


class MapError(NavError):
    """A baked map is missing, damaged, too new, or lacks what was asked of it."""


class LimitError(NavError):
    """A request is past one of the named limits. Nothing was changed."""
