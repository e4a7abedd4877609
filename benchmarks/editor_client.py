"""A real client of a real `teamsmith lsp`, for tests and the benchmark."""

import asyncio
import sys
from collections import defaultdict
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

CURSOR = "|"
PATIENCE = 60


class Editor:
    """Each call waits for its answer. `|` in a text marks the cursor."""

    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._client = LanguageClient("tests", "1")
        self._published = defaultdict(asyncio.Queue)
        self._versions = {}

        @self._client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def _(params):
            self._published[params.uri].put_nowait(params)

        self._wait(self._client.start_io(sys.executable, "-m", "teamsmith", "lsp", "--stdio"))
        self._ask("initialize", types.InitializeParams(types.ClientCapabilities()))
        self._tell("initialized", types.InitializedParams())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._ask("shutdown", None)
        self._tell("exit", None)
        self._wait(self._client.stop())
        self._loop.close()

    def _wait(self, awaitable):
        return self._loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE))

    def _ask(self, method, params):
        async def ask():
            return await self._client.protocol.send_request_async(method, params)

        return self._wait(ask())

    def _tell(self, method, params):
        async def tell():
            self._client.protocol.notify(method, params)

        self._wait(tell())

    def type(self, path, text):
        """Opens the file if need be, and replaces its text without saving."""
        uri = uri_of(path)
        version = self._versions[uri] = self._versions.get(uri, 0) + 1
        if version == 1:
            item = types.TextDocumentItem(uri, "mission", version, text)
            self._tell("textDocument/didOpen", types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            self._tell("textDocument/didChange", types.DidChangeTextDocumentParams(document, changes))

    def close(self, path):
        del self._versions[uri_of(path)]
        self._tell("textDocument/didClose", types.DidCloseTextDocumentParams(_document(path)))

    def close_all(self):
        for uri in list(self._versions):
            self.close(uri)

    def diagnostics(self, path):
        """The next that are published for the latest text."""
        while True:
            published = self._wait(self._published[uri_of(path)].get())
            if published.version == self._versions.get(uri_of(path)):
                return list(published.diagnostics)

    def check(self, path, text):
        self.type(path, text)
        return self.diagnostics(path)

    def _at_cursor(self, method, params, path, text):
        self.type(path, text.replace(CURSOR, ""))
        lines = text.partition(CURSOR)[0].split("\n")
        position = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        return self._ask(f"textDocument/{method}", params(_document(path), position))

    def complete(self, path, text):
        return self._at_cursor("completion", types.CompletionParams, path, text)

    def hover(self, path, text):
        return self._at_cursor("hover", types.HoverParams, path, text)

    def definition(self, path, text):
        return self._at_cursor("definition", types.DefinitionParams, path, text)

    def lenses(self, path):
        return list(self._ask("textDocument/codeLens", types.CodeLensParams(_document(path))))

    def format(self, path):
        params = types.DocumentFormattingParams(_document(path), types.FormattingOptions(4, insert_spaces=True))
        return list(self._ask("textDocument/formatting", params))


def uri_of(path):
    return path if str(path).startswith(("file:", "untitled:")) else Path(path).absolute().as_uri()


def _document(path):
    return types.TextDocumentIdentifier(uri_of(path))
