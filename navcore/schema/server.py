"""The operations on the server itself."""

from navcore.schema.operations import Operation
from navcore.schema.wire import INTEGER, NESTED, NUMBER, TOKEN

VERSION = 1  # of the protocol


class Hello(Operation):
    """Checks the protocol's version, and describes the server's maps and limits."""

    arguments = (INTEGER("version"),)
    results = INTEGER("version"), TOKEN("server"), NESTED("maps"), NESTED("limits")


class GetStats(Operation):
    """The server's statistics."""

    results = (NESTED("stats"),)


class OpenCopy(Operation):
    """Makes a copy of the maps to edit, unless there is one with that token."""

    arguments = TOKEN("copy"), NUMBER("lease", None, "s", 0.1), TOKEN("source", None)
    results = TOKEN("watch"), NUMBER("lease")


class CloseCopy(Operation):
    """Lets go of a copy, which is freed as soon as no connection or world uses it."""

    arguments = (TOKEN("copy"),)


class Goodbye(Operation):
    """Lets the server forget its last reply to the request's `client`."""
