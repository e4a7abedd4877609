"""Connects the protocol's requests to the modules that answer them."""

import asyncio
import gc
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from teamsmith.dsl.editor.buffers import Buffer
from teamsmith.dsl.editor.checking import Findings, check_buffer
from teamsmith.dsl.editor.completing import complete
from teamsmith.dsl.editor.definitions import find_definition
from teamsmith.dsl.editor.describing import describe_token
from teamsmith.dsl.editor.project import Project
from teamsmith.dsl.editor.protocol import LifecycleProtocol
from teamsmith.dsl.formatting import format_text
from teamsmith.dsl.formatting.saving import like
from teamsmith.dsl.readers.occupancy import IMAGE_SUFFIXES
from teamsmith.dsl.syntax.source import read_source
from teamsmith.support.errors import InputError, ModelError

# Of the files that a model's diagnostics may depend on.
_WATCHED = (".mission", ".py", ".csv", ".tsv", ".txt", ".yaml", ".yml", ".json", ".lif", ".geojson", ".kml", ".kmz")


class MissionServer(LanguageServer):
    def __init__(self, version: str) -> None:
        # Whole texts, since pygls applies a partial change by lines that it also splits at a form feed.
        whole = types.TextDocumentSyncKind.Full
        super().__init__("teamsmith", version, text_document_sync_kind=whole, protocol_cls=LifecycleProtocol)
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
        return Buffer(path, read_source(path).text, self.codec)

    def buffer_at(self, uri: str) -> Buffer:
        """A request may be about a file that is not open. One that cannot be read counts as empty."""
        with suppress(InputError):
            return self.buffers.get(uri) or Buffer(path := _path_of(uri), read_source(path).text, self.codec, uri)
        return Buffer(_path_of(uri), "", self.codec, uri)

    @property
    def codec(self) -> PositionCodec:
        return self.workspace.position_codec

    def project(self, uri: str) -> Project:
        return Project(self.buffer_at(uri).source, lambda path: self.open_buffer(path).source)

    def take_text(self, uri: str) -> None:
        self.buffers[uri] = Buffer(_path_of(uri), self.workspace.get_text_document(uri).source, self.codec, uri)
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


def _path_of(uri: str) -> Path:
    return Path(os.path.normpath(Path(to_fs_path(uri) or uri.rpartition(":")[2]).absolute()))


def _watch_files(ls: MissionServer, params: types.InitializedParams) -> None:
    workspace = ls.client_capabilities.workspace
    if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watch]))


def _take_text(ls: MissionServer, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    ls.take_text(params.text_document.uri)


def _saved(ls: MissionServer, params: types.DidSaveTextDocumentParams) -> None:
    ls.check_again()


def _files_changed(ls: MissionServer, params: types.DidChangeWatchedFilesParams) -> None:
    if any(change.uri.lower().endswith(_WATCHED + IMAGE_SUFFIXES) for change in params.changes):
        ls.check_again()


def _closed(ls: MissionServer, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.buffers.pop(uri, None)
    ls.findings.pop(uri, None)
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
    ls.check_again()


def _completion(ls: MissionServer, params: types.CompletionParams) -> list[types.CompletionItem]:
    buffer = ls.buffer_at(params.text_document.uri)
    offset = buffer.offset(params.position)
    start, items = complete(ls.project(params.text_document.uri), offset)
    replaced = buffer.range(start, offset)
    for item in items:
        item.text_edit = types.TextEdit(replaced, item.label)
    return items


def _hover(ls: MissionServer, params: types.HoverParams) -> types.Hover | None:
    buffer, project = ls.buffer_at(params.text_document.uri), ls.project(params.text_document.uri)
    offset = buffer.offset(params.position)
    if (token := project.outline.token_at(offset)) and (text := describe_token(project, token, offset)):
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), buffer.range(token.start, token.end))
    return None


def _definition(ls: MissionServer, params: types.DefinitionParams) -> types.Location | None:
    uri = params.text_document.uri
    buffer = ls.buffer_at(uri)
    if found := find_definition(ls.project(uri), buffer.offset(params.position), ls.open_buffer):
        known = {each.path: each.uri for each in (*ls.buffers.values(), buffer)}
        found.uri = known.get(_path_of(found.uri), found.uri)
    return found


async def _code_lens(ls: MissionServer, params: types.CodeLensParams) -> list[types.CodeLens]:
    if ls.checking:
        await asyncio.shield(ls.checking)  # editors cancel this request at every key
    found = ls.findings.get(params.text_document.uri)
    return [found.lens] if found and found.lens else []


async def _formatting(ls: MissionServer, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    buffer = ls.buffer_at(params.text_document.uri)
    try:
        text = await asyncio.wrap_future(ls.worker.submit(format_text, buffer.source))
    except ModelError:
        return []  # the syntax error is already marked
    except InputError as error:
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Warning, str(error)))
        return []
    return [] if text == buffer.source.text else [types.TextEdit(buffer.whole, like(buffer.typed, text))]


def serve(version: str) -> bool:
    """Returns whether the editor asked for a shutdown before it left."""
    server = MissionServer(version)
    server.feature(types.INITIALIZED)(_watch_files)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_take_text)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_take_text)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_files_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", '"']))(_completion)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_code_lens)
    server.feature(types.TEXT_DOCUMENT_FORMATTING)(_formatting)
    gc.freeze()  # or collections during a check walk through every loaded module
    server.start_io()
    return isinstance(server.protocol, LifecycleProtocol) and server.protocol.is_shut_down
