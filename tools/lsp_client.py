"""A client of `cinch lsp`, for its tests and its benchmark."""

import json
import subprocess
from pathlib import Path
from typing import Any

Json = Any
HINT = 4


class Client:
    def __init__(self, cinch: str | Path = "cinch") -> None:
        self.process = subprocess.Popen([cinch, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.version = 0
        self.unread: list[Json] = []

    def write(self, data: bytes) -> None:
        self.input.write(data)
        self.input.flush()

    def send(self, body: bytes) -> None:
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method: str, params: Json = None) -> None:
        self.send(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode())

    def receive(self) -> Json:
        length = int(self.output.readline().split(b":")[1])
        self.output.readline()
        return json.loads(self.output.read(length))

    def response(self) -> Json:
        while "id" not in (message := self.receive()):
            self.unread.append(message)
        return message

    def request(self, method: str, params: Json = None) -> Json:
        self.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
        return self.response()

    def open(self, path: Path, text: str) -> None:
        self.version += 1
        document = {"uri": path.as_uri(), "languageId": "cinch", "version": self.version, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, path: Path, *changes: Json) -> None:
        self.version += 1
        document = {"uri": path.as_uri(), "version": self.version}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def ask(self, method: str, path: Path, line: int = 0, character: int = 0) -> Json:
        params = {"textDocument": {"uri": path.as_uri()}, "position": {"line": line, "character": character}}
        return self.request(f"textDocument/{method}", params)["result"]

    def diagnostics(self, path: Path, version: int | None = None) -> Json:
        """Waits for the next that are published for that file, at that version if one is given. Leaves out hints."""
        while True:
            params = (self.unread.pop(0) if self.unread else self.receive())["params"]
            if params.get("uri") == path.as_uri() and version in (None, params["version"]):
                return [found for found in params["diagnostics"] if found["severity"] != HINT]

    def finish(self) -> int:
        self.request("shutdown")
        self.notify("exit")
        return self.process.wait()


def replacement(line: int, start: int, end: int, text: str) -> Json:
    edges = {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
    return {"range": edges, "text": text}
