"""The bridge's own errors, and the codes by which errors cross the wire."""

from navcore import InputError, LimitError, MapError, NavError


class BridgeError(NavError):
    """The server cannot be reached or started, or would not take a request."""


class RefusalError(BridgeError):
    """One with a status of its own."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


ERROR_CODES: dict[str, type[NavError]] = {
    "bad_input": InputError,
    "bad_map": MapError,
    "over_limit": LimitError,
    "bad_message": BridgeError,
}


def reply_for(error: NavError) -> dict[str, object]:
    codes = (code for code, kind in ERROR_CODES.items() if isinstance(error, kind))
    status = error.status if isinstance(error, RefusalError) else next(codes)
    return {"status": status, "message": str(error)}
