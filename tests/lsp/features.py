"""What the language server answers. A `|` in a source marks the cursor."""

import os
import time
import unittest
from pathlib import Path
from urllib.parse import unquote

from tools.lsp_client import Client, Json, replacement

FOLDER = Path.cwd() / "my project"
MAIN = FOLDER / "Main.cinch"

SHOP = """\
-- One line of an order.
#[repr(C)]
record Item where
  flag :: U8
  -- In cents.
  price :: Int

data Size = Small | Large

half :: {n :: Int | n >= 0} -> Int
half n = n / 2

twice x = x ++ x
"""


class Features(unittest.TestCase):
    def setUp(self) -> None:
        FOLDER.mkdir(exist_ok=True)
        os.environ["XDG_CACHE_HOME"] = str(Path.cwd() / "cache")
        self.client = Client()
        self.client.request("initialize", {})

    def tearDown(self) -> None:
        self.assertEqual(self.client.finish(), 0)

    def ask(self, method: str, marked: str) -> Json:
        """The source follows SHOP."""
        before, after = marked.split("|")
        lines = (SHOP + before).split("\n")
        self.client.open(MAIN, SHOP + before + after)
        return self.client.ask(method, MAIN, len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    def hover(self, marked: str) -> str:
        return str(self.ask("hover", marked)["contents"]["value"])

    def labels(self, marked: str) -> set[str]:
        return {item["label"] for item in self.ask("completion", marked)}

    def test_hover_gives_types(self) -> None:
        for marked, wanted in [
            ("f = tw|ice", "twice :: Append a => a -> a"),
            ("f n = ha|lf n", "half :: {n :: Int | n >= 0} -> Int"),
            ("f = Lar|ge", "Large :: Size"),
            ("f :: List b -> List b\nf xs = x|s", "xs :: List b"),
            ('f = ("😀😀", \\hal|f -> not half)', "half :: Bool"),
            ("f = do\n  var n = 1.5\n  |n += 1\n  n", "var n :: F64"),
            ("f = (1 :: U8) + 2|", "U8"),
            ("f = 1 |+ 2", "(+) :: Num a => a -> a -> a"),
            ("f = get|Args", "getArgs :: IO (List String)"),
            ("f :: Item -> Int\nf item = item.pr|ice + missing", "price :: Int\n```\n\nIn cents."),
        ]:
            with self.subTest(marked):
                self.assertIn(f"```cinch\n{wanted}\n", self.hover(marked))

    def test_hover_gives_a_layout(self) -> None:
        text = self.hover("f :: It|em -> Int\nf _ = 1")
        self.assertRegex(text, r"(?s)record Item where.*One line of an order.*16 bytes.*A\.{7} B{8}")

    def test_hover_gives_a_tier_after_the_full_check(self) -> None:
        self.client.open(MAIN, "main = do\n  let xs = [List.length getArgs, 2]\n  print (List.length xs)\n")
        while "Allocates" not in (text := self.client.ask("hover", MAIN, 1, 11)["contents"]["value"]):
            time.sleep(0.3)
        self.assertIn("Allocates `List Int` in **T0** (stack)", text)

    def test_definition(self) -> None:
        for marked, line in [("f = Sma|ll", 7), ("f (i :: Item) = i.fl|ag", 3), ("f half =\n  ha|lf", 13)]:
            with self.subTest(marked):
                self.assertEqual(self.ask("definition", marked)["range"]["start"]["line"], line)
        self.assertIsNone(self.ask("definition", "f = nowh|ere"))

    def test_definition_in_the_library(self) -> None:
        target = self.ask("definition", "f = List.rev|erse")
        path = Path(unquote(target["uri"].removeprefix("file://")))
        self.assertRegex(path.read_text().split("\n")[target["range"]["start"]["line"]], "^pub reverse ::")
        self.client.open(path, path.read_text())
        self.assertEqual(self.client.diagnostics(path), [])

    def test_the_library_is_checked_by_its_own_rules(self) -> None:
        for name in ["List", "Prelude/Text", "Numeric/Integer"]:
            path = Path(os.environ["PROJECT"], f"std/{name}.cinch")
            text = path.read_text() + "\nprobe :: Int\nprobe = Primitive.nonesuch (String.length 'c')\n"
            self.client.open(path, text)
            found = self.client.diagnostics(path)
            self.assertEqual({each["range"]["start"]["line"] for each in found}, {text.count("\n") - 1})
            target = self.client.ask("definition", path, text.count("\n") - 1, 36)
            self.assertEqual(target["uri"], Path(os.environ["PROJECT"], "std/String.cinch").as_uri())

    def test_the_quick_check_skips_no_body_that_an_edit_breaks(self) -> None:
        lines = [
            "type Count = Int",
            "user :: Count",
            "user = signed 1 + inferred + 1 % 2",
            "signed :: Int -> Int",
            "signed n = 1",
            "inferred = chained",
            "chained = 1 :: Int",
            "other :: Bool",
            "other = True",
        ]
        self.client.open(MAIN, "\n".join(lines))
        for line, text, faulty in [
            (0, "type Count = Bool", 2),
            (3, "signed :: Char -> Int", 2),
            (6, "chained = True", 2),
            (5, "renamed = chained", 2),
            (7, "other :: Int", 8),
            (8, "other = True 1", 8),
        ]:
            for written, wanted in [(lines[line], set()), (text, {faulty}), (text + " ", {faulty})]:
                with self.subTest(written):
                    self.client.change(MAIN, replacement(line, 0, 99, written))
                    found = self.client.diagnostics(MAIN, self.client.version)
                    self.assertEqual({each["range"]["start"]["line"] for each in found}, wanted)
            self.client.change(MAIN, replacement(line, 0, 99, lines[line]))

    def test_the_quick_check_sees_an_import_change_on_disk(self) -> None:
        library = FOLDER / "Disk.cinch"
        library.write_text("pub size :: Int\nsize = 1\n")
        self.client.open(MAIN, "import Disk\nf :: Int\nf = size\n")
        self.assertEqual(self.client.diagnostics(MAIN), [])
        library.write_text("pub size :: Bool\nsize = True\n")
        self.client.change(MAIN, replacement(3, 0, 0, "\n"))
        found = self.client.diagnostics(MAIN, self.client.version)
        self.assertEqual([each["code"] for each in found], ["type-mismatch"])

    def test_completion(self) -> None:
        in_scope = self.labels("f count = do\n  let early = 1\n  print (co|\n  let late = 2\n  late")
        self.assertLessEqual({"count", "early", "half", "print", "Small", "Item", "List", "while"}, in_scope)
        self.assertFalse({"late", "textBegin", "Primitive", "+"} & in_scope)
        qualified = self.labels("f = List.|")
        self.assertIn("foldl", qualified)
        self.assertFalse({"half", "print", "while"} & qualified)
        self.assertEqual(self.labels('f :: Item -> String\nf item = "\\{item.|'), {"flag", "price"})
        self.assertEqual(self.labels("f = Item { pr| }"), {"flag", "price"})
        self.assertEqual(self.labels("f = 1  -- ha|"), set())

    def test_symbols(self) -> None:
        symbols = self.ask("documentSymbol", 'broken = (\ninstance Show Size where\n  show _ = ""|')
        tree = [(symbol["name"], [child["name"] for child in symbol.get("children", [])]) for symbol in symbols]
        self.assertEqual(tree[:3], [("Item", ["flag", "price"]), ("Size", ["Small", "Large"]), ("half", [])])
        self.assertEqual(tree[-1], ("Show Size", ["show"]))

    def test_formatting(self) -> None:
        self.client.open(MAIN, "a = 1\nb=2\nc = 3\n")
        edits = self.client.ask("formatting", MAIN)
        self.assertEqual([(edit["range"]["start"]["line"], edit["newText"]) for edit in edits], [(1, "b = 2\n")])
        self.client.open(MAIN, "b=(2\n")
        self.assertIsNone(self.client.ask("formatting", MAIN))

    def test_the_prover_follows_the_quick_check(self) -> None:
        self.client.open(MAIN, SHOP + "f = half (-1)\n")
        self.assertEqual(self.client.diagnostics(MAIN), [])
        self.assertEqual([found["code"] for found in self.client.diagnostics(MAIN)], ["refinement"])
        self.assertEqual(list(Path.cwd().glob("**/_build")), [])

    def test_unsaved_text_reaches_importers(self) -> None:
        library = FOLDER / "Lib.cinch"
        library.write_text("pub size :: Int\nsize = 1\n")
        self.client.open(MAIN, "-- Imports.\nimport Lib\nf = size + 1\n")
        self.assertEqual(self.client.diagnostics(MAIN), [])
        self.client.open(library, library.read_text())
        self.client.change(library, replacement(1, 7, 8, "True"))
        (found,) = self.client.diagnostics(MAIN)
        self.assertEqual(found["range"]["start"], {"line": 1, "character": 7})
        self.assertRegex(found["message"], "^in Lib.cinch: expected `Int`")

    def test_a_nested_module_imports_from_the_root_folder(self) -> None:
        (FOLDER / "Deep").mkdir()
        MAIN.write_text("")
        (FOLDER / "Deep/Other.cinch").write_text("pub other :: Int\nother = 1\n")
        self.client.open(FOLDER / "Deep/Inner.cinch", "import Deep.Other\nf = other\n")
        self.assertEqual(self.client.diagnostics(FOLDER / "Deep/Inner.cinch"), [])

    def test_edits_count_utf16_units_and_any_line_ending(self) -> None:
        self.client.open(MAIN, 'a = 1\r\nb = ("😀é世", a)\r\n')
        self.client.change(MAIN, replacement(1, 13, 14, "c"), replacement(0, 99, 99, "0"))
        (found,) = self.client.diagnostics(MAIN, self.client.version)
        self.assertEqual(found["range"], replacement(1, 13, 14, "")["range"])

    def test_malformed_messages(self) -> None:
        for body, code in [(b"{", -32700), (b"\xff", -32700), (b"[]", -32600), (b'{"id": 1, "method": 2}', -32600)]:
            self.client.send(body)
            self.assertEqual(self.client.response()["error"]["code"], code)
        for header in [b"nonsense", b"Content-Length: -1"]:
            self.client.write(header + b"\r\n\r\n")
            self.assertEqual(self.client.response()["error"]["code"], -32700)
        self.assertEqual(self.client.request("no/such")["error"]["code"], -32601)
        self.assertEqual(self.client.request("textDocument/hover", 7)["error"]["code"], -32602)
        self.client.notify("textDocument/didOpen", {"textDocument": {"uri": 3}})
        self.client.open(MAIN, "a = b\n")
        self.client.change(MAIN, None, {"text": 1}, replacement(-1, 0, 0, "x"), replacement(0, 3, 1, "x"))
        self.assertEqual(len(self.client.diagnostics(MAIN, self.client.version)), 1)
        self.assertIsNone(self.client.ask("hover", MAIN, -1, 0))

    def test_broken_code(self) -> None:
        for text in ["", "\0", "\ufeff", "{-", '"\\{', "f = " + "(" * 5000, "a\rb", "import Main\nimport\n", "x.\n."]:
            self.client.open(MAIN, text)
            self.client.diagnostics(MAIN, self.client.version)
            for method in ["hover", "definition", "completion", "documentSymbol", "formatting"]:
                with self.subTest(text=text[:20], method=method):
                    self.client.ask(method, MAIN, 0, 2)


if __name__ == "__main__":
    unittest.main()
