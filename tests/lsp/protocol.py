"""The protocol's rules for capabilities, positions and URIs, with a client that declares nothing."""

import unittest
from pathlib import Path

from tools.lsp_client import Client, Json, replacement

DRAFT = Path.cwd() / "Draft.cinch"


class Protocol(unittest.TestCase):
    def setUp(self) -> None:
        self.client = Client()
        self.offered = self.client.request("initialize", {"capabilities": {}})["result"]["capabilities"]

    def tearDown(self) -> None:
        self.assertEqual(self.client.finish(), 0)

    def actions(self, context: Json) -> Json:
        params = {"textDocument": {"uri": DRAFT.as_uri()}, "context": context, **replacement(0, 0, 9, "")}
        return self.client.request("textDocument/codeAction", params)["result"]

    def test_only_what_is_declared_is_sent(self) -> None:
        self.assertIs(self.offered["codeActionProvider"], True)
        self.client.open(DRAFT, "data Size = Small\nf = Small\ng = nowhere\n")
        self.assertNotIn("relatedInformation", self.client.diagnostics(DRAFT)[0])
        size, small, *_ = self.client.ask("documentSymbol", DRAFT)
        self.assertEqual(size["location"]["uri"], DRAFT.as_uri())
        self.assertEqual((small["containerName"], small["kind"]), ("Size", 9))
        hover = self.client.ask("hover", DRAFT, 1, 5)["contents"]
        self.assertEqual(hover, {"kind": "plaintext", "value": "Small :: Size\n"})
        self.assertLessEqual(max(item["kind"] for item in self.client.ask("completion", DRAFT, 1, 5)), 18)

    def test_what_is_declared_is_sent(self) -> None:
        rich = Client()
        text = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}, "hover": {"contentFormat": ["markdown"]}}
        rich.request("initialize", {"capabilities": {"textDocument": text}})
        rich.open(DRAFT, "data Size = Small\nf = Small\n")
        self.assertEqual(rich.ask("documentSymbol", DRAFT)[0]["children"][0]["name"], "Small")
        self.assertEqual(rich.ask("hover", DRAFT, 1, 5)["contents"]["kind"], "markdown")
        self.assertEqual(rich.finish(), 0)

    def test_kinds_of_action(self) -> None:
        self.client.open(DRAFT, "f = prnit 1\n")
        self.assertEqual(len(self.actions({"only": ["quickfix"]})), 1)
        for context in [{}, {"only": ["refactor", "source"]}, {"only": ["quickfix.other"]}]:
            self.assertEqual(self.actions(context), [])

    def test_positions_are_the_editors(self) -> None:
        for text, line, character in [
            ("\ufefff = nowhere", 0, 5),
            ("\ufeff\nf = nowhere", 1, 4),
            ('f = ("\ud800😀\udc00\\\\ud800", nowhere)', 0, 20),
        ]:
            with self.subTest(ascii(text)):
                self.client.open(DRAFT, text)
                start = self.client.diagnostics(DRAFT, self.client.version)[-1]["range"]["start"]
                self.assertEqual(start, {"line": line, "character": character})

    def test_a_lone_return_ends_a_line(self) -> None:
        self.client.open(DRAFT, "a = 1\rb = 2")
        self.assertEqual(self.client.diagnostics(DRAFT)[0]["range"]["end"], {"line": 1, "character": 0})

    def test_formatting_loses_nothing(self) -> None:
        self.client.open(DRAFT, "\ufefff  = 1")
        edit = self.client.ask("formatting", DRAFT)[0]
        self.assertEqual((edit["range"], edit["newText"]), (replacement(0, 0, 7, "")["range"], "f = 1\n"))
        self.client.open(DRAFT, 'f  = "\ud800"')
        self.assertIsNone(self.client.ask("formatting", DRAFT))

    def test_a_saved_file_under_each_spelling(self) -> None:
        saved = Path.cwd() / "Saved.cinch"
        saved.write_text("one = 1\n")
        path = saved.as_uri().removeprefix("file://")
        for start, is_local in [("file:", True), ("FILE://", True), ("file://localhost", True), ("file://far", False)]:
            answer = self.client.request("textDocument/documentSymbol", {"textDocument": {"uri": start + path}})
            self.assertEqual("result" in answer, is_local, start)

    def test_initialize_comes_once(self) -> None:
        self.assertEqual(self.client.request("initialize", {"capabilities": {}})["error"]["code"], -32600)


if __name__ == "__main__":
    unittest.main()
