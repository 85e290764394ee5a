"""The kinds of operation. To declare one, subclass its kind in `server`, `maps` or `worlds`."""

import re
from typing import ClassVar

from navcore.limits import Limit
from navcore.schema.wire import INTEGER, Fields, flattened

CELLS, NODES = "cells", "nodes"  # the last of a result's `axes`


class Operation:
    """A request to the server, or a command within a tick. Subclasses are never instantiated.

    The subclass's docstring is the operation's meaning. Its name, in snake case and less any
    leading "Get", is the `op` of the message and the name of the facade's method.

    Attributes:
        arguments: The facade's parameters that may be given by position, in order.
        keywords: Its keyword-only parameters.
        results: What it returns: nothing, one value, or several as a tuple.
        extra_arguments: Fields of the request that the facade's method does not have.
        extra_results: Fields of the reply that the facade's method does not return.
        changes: Whether it changes anything, so that a retry must not apply it twice.
        facade: "method" or "property", if `Map` or `World` has one for the client to mirror.
        op: Set this only for a method that is sent as another operation's message.
    """

    arguments: ClassVar[Fields] = ()
    keywords: ClassVar[Fields] = ()
    results: ClassVar[Fields] = ()
    extra_arguments: ClassVar[Fields] = ()
    extra_results: ClassVar[Fields] = ()
    changes: ClassVar[bool] = False
    facade: ClassVar[str | None] = None
    op: ClassVar[str]

    # These are derived from the above.
    name: ClassVar[str]
    parameters: ClassVar[Fields]
    request_fields: ClassVar[Fields]
    reply_fields: ClassVar[Fields]

    def __init_subclass__(cls) -> None:
        cls.name = re.sub(r"\B(?=[A-Z])", "_", cls.__name__.removeprefix("Get")).lower()
        cls.op = vars(cls).get("op", cls.name)
        cls.parameters = cls.arguments + cls.keywords
        cls.request_fields = flattened(cls.parameters + cls.extra_arguments)
        cls.reply_fields = flattened(cls.results + cls.extra_results)


class MapOperation(Operation):
    """An operation on one of the server's maps. The request may name the map, and the copy.

    Attributes:
        per_point: Whether each result has a row for each point, or each pair of points. A lone
            point then gets a lone answer, and the server can cancel a long request partway.
        axes: The shape of a result that covers the map: `CELLS` for rows and columns, or `NODES`.
            The name of an argument before that adds an axis with an entry for each of its points.
        limit: The most bytes that such a result may have.
    """

    per_point: ClassVar[bool] = False
    axes: ClassVar[tuple[str, ...]] = ()
    limit: ClassVar[Limit | None] = None


class MapQuery(MapOperation):
    """A question that `Map` answers."""

    facade: ClassVar[str | None] = "method"


class MapEdit(MapOperation):
    """A change that `Map` makes."""

    facade = "method"
    changes = True
    extra_results = (INTEGER("revision"),)


class WorldOperation(Operation):
    """A request to an open world, whose first argument is the world's token."""


class TickCommand(Operation):
    """A call of `World`, which a tick carries."""

    facade = "method"
