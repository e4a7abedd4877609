"""Connects the protocol's requests to the modules that answer them."""

import asyncio
import gc
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from teamsmith.dsl.editor.buffers import Buffer
from teamsmith.dsl.editor.checking import Findings, check_buffer
from teamsmith.dsl.editor.completing import complete
from teamsmith.dsl.editor.definitions import find_definition
from teamsmith.dsl.editor.describing import describe_token
from teamsmith.dsl.editor.project import Project
from teamsmith.dsl.formatting import format_text
from teamsmith.dsl.formatting.saving import like
from teamsmith.dsl.syntax.source import read_source
from teamsmith.support.errors import InputError, ModelError


class MissionServer(LanguageServer):
    def __init__(self, version: str) -> None:
        # Whole texts, since pygls applies a partial change by lines that it also splits at a form feed.
        super().__init__("teamsmith", version, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.buffers: dict[str, Buffer] = {}
        self.findings: dict[str, Findings] = {}
        self.checking: asyncio.Task[None] | None = None
        # One thread does all parsing, so that completion never waits for a check.
        self.worker = ThreadPoolExecutor(1)
        self._stale: list[str] = []

    def open_buffer(self, path: Path) -> Buffer:
        """Unsaved text counts before what is on disk."""
        for buffer in list(self.buffers.values()):
            if buffer.path.resolve() == path.resolve():
                return buffer
        return Buffer(path, read_source(path).text, self.workspace.position_codec)

    def project(self, uri: str) -> Project:
        return Project(self.buffers[uri].source, lambda path: self.open_buffer(path).source)

    def take_text(self, uri: str) -> None:
        path = Path(os.path.normpath(Path(to_fs_path(uri) or uri.rpartition(":")[2]).absolute()))
        self.buffers[uri] = Buffer(path, self.workspace.get_text_document(uri).source, self.workspace.position_codec)
        self.check_again(first=uri)

    def check_again(self, first: str = "") -> None:
        """All open files, since any may import the one that changed."""
        self._stale = sorted(self.buffers, key=lambda uri: uri != first)
        if self.checking is None or self.checking.done():
            self.checking = asyncio.ensure_future(self._check_stale())

    async def _check_stale(self) -> None:
        """Edits that arrive during a check are checked together after it."""
        while self._stale:
            uri = self._stale.pop(0)
            buffer, version = self.buffers[uri], self.workspace.get_text_document(uri).version
            paths = [each.path for each in self.buffers.values()]
            try:
                found = await asyncio.wrap_future(self.worker.submit(check_buffer, buffer, self.open_buffer, paths))
            except Exception as error:  # old marks would mislead, and the other files still need their check
                message = f"teamsmith failed to check this file, with {type(error).__name__}: {error}"
                found = Findings([types.Diagnostic(buffer.range(0, 0), message, types.DiagnosticSeverity.Error)])
            if self.buffers.get(uri) is buffer:
                self._publish(uri, version, found)

    def _publish(self, uri: str, version: int | None, found: Findings) -> None:
        earlier, self.findings[uri] = self.findings.get(uri), found
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found.diagnostics, version))
        workspace = self.client_capabilities.workspace
        can_refresh = workspace and workspace.code_lens and workspace.code_lens.refresh_support
        if can_refresh and earlier and earlier.lens != found.lens:
            self.workspace_code_lens_refresh(None)


def _take_text(ls: MissionServer, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    ls.take_text(params.text_document.uri)


def _files_changed(ls: MissionServer, params: object) -> None:
    ls.check_again()


def _closed(ls: MissionServer, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.buffers.pop(uri, None)
    ls.findings.pop(uri, None)
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
    ls.check_again()


def _completion(ls: MissionServer, params: types.CompletionParams) -> list[types.CompletionItem]:
    buffer = ls.buffers[params.text_document.uri]
    offset = buffer.offset(params.position)
    start, items = complete(ls.project(params.text_document.uri), offset)
    replaced = buffer.range(start, offset)
    for item in items:
        item.text_edit = types.TextEdit(replaced, item.label)
    return items


def _hover(ls: MissionServer, params: types.HoverParams) -> types.Hover | None:
    buffer, project = ls.buffers[params.text_document.uri], ls.project(params.text_document.uri)
    offset = buffer.offset(params.position)
    if (token := project.outline.token_at(offset)) and (text := describe_token(project, token, offset)):
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), buffer.range(token.start, token.end))
    return None


def _definition(ls: MissionServer, params: types.DefinitionParams) -> types.Location | None:
    uri = params.text_document.uri
    return find_definition(ls.project(uri), ls.buffers[uri].offset(params.position), ls.open_buffer)


async def _code_lens(ls: MissionServer, params: types.CodeLensParams) -> list[types.CodeLens]:
    if ls.checking:
        await asyncio.shield(ls.checking)  # editors cancel this request at every key
    found = ls.findings.get(params.text_document.uri)
    return [found.lens] if found and found.lens else []


async def _formatting(ls: MissionServer, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    buffer = ls.buffers[params.text_document.uri]
    try:
        text = await asyncio.wrap_future(ls.worker.submit(format_text, buffer.source))
    except ModelError:
        return []  # the syntax error is already marked
    except InputError as error:
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Warning, str(error)))
        return []
    return [] if text == buffer.source.text else [types.TextEdit(buffer.whole, like(buffer.typed, text))]


def serve(version: str) -> None:
    server = MissionServer(version)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_take_text)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_take_text)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_files_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_files_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", '"']))(_completion)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_code_lens)
    server.feature(types.TEXT_DOCUMENT_FORMATTING)(_formatting)
    gc.freeze()  # or collections during a check walk through every loaded module
    server.start_io()
