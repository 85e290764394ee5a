"""The bridge's own error, and the codes by which errors cross the wire."""

from navcore import InputError, LimitError, MapError, NavError


class BridgeError(NavError):
    """The server cannot be reached or started, or a message was not understood."""


ERROR_CODES: dict[str, type[NavError]] = {
    "bad_input": InputError,
    "bad_map": MapError,
    "over_limit": LimitError,
    "bad_message": BridgeError,
}
