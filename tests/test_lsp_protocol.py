"""The language server keeps to the order and the names that the protocol lays down."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

INVALID_REQUEST, NOT_INITIALIZED = -32600, -32002


class Wire:
    def __init__(self, server):
        self.server = server

    def tell(self, method, params=None, **more):
        body = json.dumps(
            {"jsonrpc": "2.0", "method": method, **({} if params is None else {"params": params}), **more}
        )
        self.server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.server.stdin.flush()

    def next(self, method=None):
        while True:
            headers = dict(line.strip().split(b": ") for line in iter(self.server.stdout.readline, b"\r\n"))
            if (message := json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))).get(
                "method"
            ) == method:
                return message

    def ask(self, method, params=None):
        self.tell(method, params, id=method)
        return self.next()

    def start(self, **capabilities):
        assert "result" in self.ask("initialize", {"processId": None, "capabilities": capabilities})
        self.tell("initialized", {})

    def open(self, uri, text):
        self.tell("textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": "m", "version": 1, "text": text}})

    def diagnostics(self):
        return self.next("textDocument/publishDiagnostics")["params"]["diagnostics"]


@pytest.fixture
def wire():
    command = [sys.executable, "-m", "teamsmith", "lsp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield Wire(server)
        server.kill()


def at(uri, line, character):
    return {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}


def test_requests_out_of_turn_get_their_errors(wire):
    assert wire.ask("textDocument/hover", at("file:///m.mission", 0, 0))["error"]["code"] == NOT_INITIALIZED
    wire.start()
    assert wire.ask("initialize", {"processId": None, "capabilities": {}})["error"]["code"] == INVALID_REQUEST
    assert wire.ask("shutdown")["result"] is None
    assert wire.ask("textDocument/hover", at("file:///m.mission", 0, 0))["error"]["code"] == INVALID_REQUEST
    wire.tell("exit")
    assert wire.server.wait(30) == 0


def test_an_exit_without_a_shutdown_is_a_failure(wire):
    wire.start()
    wire.tell("exit")
    assert wire.server.wait(30) == 1


def test_a_file_that_is_not_open_is_read_and_keeps_the_editors_spelling(wire):
    Path("m+n.mission").write_text("mission m { const pace = 1 s\nduration pace }")
    uri = f"{Path.cwd().as_uri()}/%6d+n.mission"
    wire.start()
    assert wire.ask("textDocument/definition", at(uri, 1, 10))["result"]["uri"] == uri
    assert "pace" in wire.ask("textDocument/hover", at(uri, 1, 10))["result"]["contents"]["value"]
    for request in ("hover", "definition", "completion"):
        assert "result" in wire.ask(f"textDocument/{request}", at(f"{uri}.gone", 3, 3))


def test_a_link_to_an_open_file_has_the_editors_spelling(wire):
    Path("parts.mission").write_text("")
    parts, model = (f"{Path.cwd().as_uri()}/{name}.mission" for name in ("%70arts", "m"))
    wire.start()
    wire.open(parts, "const pace = 1 s + 1 m")
    wire.diagnostics()
    wire.open(model, 'import "parts.mission"\nmission m { duration 1 s }')
    assert wire.diagnostics()[0]["relatedInformation"][0]["location"]["uri"] == parts
    assert wire.ask("textDocument/definition", at(model, 0, 10))["result"]["uri"] == parts


def test_diagnostics_follow_a_maps_image(wire):
    settings = "image: w.PNG\nresolution: 1\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.6\nfree_thresh: 0.2"
    Path("w.yaml").write_text(settings)
    wire.start(workspace={"didChangeWatchedFiles": {"dynamicRegistration": True}})
    (watch,) = wire.next("client/registerCapability")["params"]["registrations"]
    assert watch["method"] == "workspace/didChangeWatchedFiles"
    wire.open(Path("m.mission").absolute().as_uri(), 'mission m { duration 1 s   world { map "w.yaml" } }')
    assert "does not exist" in str(wire.diagnostics())
    Image.new("L", (5, 5), 254).save("w.PNG")
    wire.tell(watch["method"], {"changes": [{"uri": Path("w.PNG").absolute().as_uri(), "type": 1}]})
    assert "does not exist" not in str(wire.diagnostics())
