"""The answers that the Language Server Protocol demands before `initialize` and after `shutdown`."""

from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol


class LifecycleProtocol(LanguageServerProtocol):
    is_initialized = is_shut_down = False

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method not in (None, types.EXIT) and (error := self._out_of_turn(method)):
            if hasattr(message, "id"):
                self._send_response(message.id, None, error)
            return
        self.is_initialized |= method == types.INITIALIZE
        self.is_shut_down |= method == types.SHUTDOWN
        super().handle_message(message)

    def _out_of_turn(self, method: str) -> types.ResponseError | None:
        if self.is_shut_down:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "the server has been shut down")
        if self.is_initialized and method == types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "initialize comes only once")
        if not self.is_initialized and method != types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.ServerNotInitialized, "initialize comes first")
        return None
