"""References, renaming, signature help, workspace symbols and inlay hints. A `‸` marks the cursor."""

import re
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

from tools.lsp_client import Client, Json

REQUEST_FAILED = -32803


def index_of(text: str, position: Json) -> int:
    lines = text.split("\n")
    before = lines[position["line"]].encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position["line"]]) + len(before)


class Session(unittest.TestCase):
    def setUp(self) -> None:
        self.client = Client()
        self.client.request("initialize", {})

    def tearDown(self) -> None:
        self.assertEqual(self.client.finish(), 0)

    def ask(self, method: str, files: str | dict[str, str], **more: Json) -> Json:
        """Only the file with the cursor is open, and what is saved of it is out of date."""
        self.folder = Path(tempfile.mkdtemp(" é", dir=Path.cwd()))
        marked = {"Main.cinch": files} if isinstance(files, str) else files
        self.texts = {name: text.replace("‸", "") for name, text in marked.items()}
        for name, text in marked.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"" if "‸" in text else text.encode())
            if "‸" in text:
                lines = text.split("‸")[0].split("\n")
                position = {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}
                document = {"uri": path.as_uri()}
                self.client.open(path, self.texts[name])
        answer = self.client.request(method, {"textDocument": document, "position": position, **more})
        self.client.notify("textDocument/didClose", {"textDocument": document})
        return answer

    def name_of(self, uri: str) -> str:
        return unquote(uri).removeprefix(f"file://{self.folder}/")


class Renaming(Session):
    def renames(self, files: str | dict[str, str], new: str = "fresh") -> None:
        """Exactly the names in «guillemets» change: to the new name, or to what follows a `→`."""
        marked = {"Main.cinch": files} if isinstance(files, str) else files
        before = {name: re.sub("«|(→[^»]*)?»", "", text) for name, text in marked.items()}
        answer = self.ask("textDocument/rename", before, newName=new)
        self.assertNotIn("error", answer, files)
        for uri, edits in answer["result"]["changes"].items():
            text = self.texts[self.name_of(uri)]
            for edit in reversed(edits):
                start, end = (index_of(text, edit["range"][edge]) for edge in ("start", "end"))
                text = text[:start] + edit["newText"] + text[end:]
            self.texts[self.name_of(uri)] = text
        for name, text in marked.items():
            wanted = re.sub("«[^»→]*(?:→([^»]*))?»", lambda found: found[1] or new, text).replace("‸", "")
            self.assertEqual(self.texts[name], wanted)

    def refuses(self, files: str | dict[str, str], new: str, reason: str) -> None:
        answer = self.ask("textDocument/rename", files, newName=new)
        self.assertEqual(answer.get("error", {}).get("code"), REQUEST_FAILED, files)
        self.assertIn(reason, answer["error"]["message"])

    def test_variables(self) -> None:
        self.renames('f «‸x» = ("😀 x \\{«x»}", \\x -> x, «x»)  -- x\r\ng x = x\r\n')
        self.renames("f n = do\n  var «sum» = 0\n  «s‸um» += n\n  let sum = «sum» + 1\n  sum\n")
        self.renames("f (Ok «v» | Err «‸v») = «v»\n")
        self.renames("f n = «‸go» n\n  where\n    «go» :: Int -> Int\n    «go» 0 = 0\n    «go» k = «go» (k - 1)\n")
        self.renames("f :: («a» :: Int) -> {b :: Int | b > «‸a»} -> Int\nf a b = a\n")
        self.renames("\ufefff «‸größe» = «größe»\n", "大小")

    def test_definitions(self) -> None:
        self.renames("«f», g :: Int -> Int\n«f» 0 = 0\n«‸f» n = «f» (n - 1)\ng f = f\nh = Main.«f» 1\n")
        self.renames("infixl 6 «<+>»\na «<+>» b = a + b\nx = 1 «‸<+>» 2 + («<+>») 3 4\n", "<++>")
        self.renames("«plus» a b = a + b\nx = 1 `«‸plus»` 2\n")
        self.renames(
            "signature S a where\n  «size» :: a -> Int\ninstance S Bool where\n  «‸size» True = 1\n  «size» _ = 0\n"
        )
        self.renames("«‸ok» :: Int -> Bool\n«ok» n = n > 0\nf :: {n :: Int | «ok» n} -> Int\nf n = n\n")
        self.renames('foreign import ccall "abs" «‸abs» :: I32 -> I32\nx = «abs» 1\n')

    def test_types_and_fields(self) -> None:
        self.renames("data «‸T» = T Int deriving (Eq, Show)\nf :: «T» -> Int\nf (T n) = n\n", "Fresh")
        self.renames("data T = «‸T» Int deriving (Eq, Show)\nf :: T -> Int\nf («T» n) = n\n", "Fresh")
        self.renames("record «P» where\n  x :: Int\nf :: «P»\nf = «‸P» { x = 1 }\n", "Fresh")
        shapes = "data S = A { «x» :: Int } | B { y, «x» :: Int } deriving (Show)\nrecord Q where\n  x :: S\n"
        self.renames(shapes + "f :: Q -> Q\nf q = q { x = q.x { «x» = q.x.«‸x» } }\ng (B { «x→fresh = x» }) = x\n")
        self.renames("record P where\n  x :: Int\nf (P { «‸x→x = fresh» }) = P { «x→x = fresh» }\n")
        self.renames(
            "record R where\n  «low» :: Int\n  high :: {h :: Int | h >= «‸low»}\nf :: R -> Int\nf r = r.«low»\n"
        )

    def test_across_modules(self) -> None:
        self.renames(
            {
                "cinch.toml": '[package]\nname = "shop"\n',
                "src/Shop/Price.cinch": "pub «‸net» :: Int\n«net» = 1\n",
                "src/Api.cinch": "pub import Shop.Price («net»)\n",
                "src/Main.cinch": 'import Api\nimport Shop.Price as P\nmain = print ("😀", «net», P.«net»)\n',
                "src/Other.cinch": "import Shop.Price hiding («net»)\nnet = 2\n",
                "src/Broken.cinch": "net = (\n",
                "tests/Prices.cinch": "import Api\n#[test]\nisOne = «net» == 1\n",
                "tools/show-price.cinch": "import Shop.Price\nmain = print «net»\n",
            }
        )
        self.renames(
            {
                "Main.cinch": "import Geo.Plane\nmain = print «area»\n",
                "Geo/Plane.cinch": "pub «‸area» :: Int\n«area» = 1\n",
            }
        )

    def test_members_of_import_lists(self) -> None:
        files = {
            "Lib.cinch": "pub data T = «‸T» Int | L\n",
            "Api.cinch": "pub import Lib (T(«T», L))\n",
            "Main.cinch": "import Api\nx = «T» 1\n",
        }
        self.renames(files, "Fresh")
        for declaration in ["pub data «‸T» = T Int\n", "pub record «‸T» where\n  x :: Int\n"]:
            self.renames({"Lib.cinch": declaration, "Main.cinch": "import Lib («T»)\n"}, "Fresh")
        self.renames(
            {"Lib.cinch": "pub signature S a where\n  «‸size» :: a -> Int\n", "Main.cinch": "import Lib (S(«size»))\n"}
        )

    def test_capture_and_clash_are_refused(self) -> None:
        self.refuses("f ‸x = \\y -> x + y\n", "y", "Main.cinch:1 would mean something else")
        self.renames("f «‸x» = («x», \\y -> y)\n", "y")
        self.refuses("g = 1\nf ‸x = x + g\n", "g", "Main.cinch:2 would mean something else")
        self.refuses("‸g = 1\nf x = x + g\n", "x", "would mean something else")
        self.refuses("‸f = 1\ng = 2\n", "g", "defined twice")
        self.refuses("‸f 0 = 1\ng n = 2\n", "g", "would mean something else")
        self.refuses("record P where\n  ‸x :: Int\n  y :: Int\n", "y", "would be an error")
        self.refuses("‸f = 1\n", "main", "would start")
        self.refuses("a ‸+ b = a - b\nf = do\n  var n = 1\n  n += 2\n  n\n", "<+>", "would mean something else")
        # The other file does not hold the old name at all.
        files = {
            "Lib.cinch": "pub ‸larger :: Int -> Int -> Int\nlarger a b = a + b\n",
            "Main.cinch": "import Lib\nmain = print (max 1 2)\n",
        }
        self.refuses(files, "max", "Main.cinch:2 would mean something else")

    def test_macros(self) -> None:
        macro = "pub macro counted on function f where\n  emit\n    f'count :: Int\n    f'count = «limit»\n"
        library = "pub «‸limit» :: Int\n«limit» = 1\n" + macro
        user = "import Lib (counted)\n#[counted]\ng :: Int -> Int\ng n = n\n"
        self.renames({"Lib.cinch": library, "Main.cinch": user})
        self.refuses(re.sub("[«»]", "", library), "most", "the macro `counted`")

    def test_layout_is_kept(self) -> None:
        self.refuses("f ‸x = do print x\n         print x\n", "xs", "line up")
        self.renames("f «‸x» = do print «x»\n         print «x»\n", "y")

    def test_what_cannot_be_renamed(self) -> None:
        for source, new, reason in [
            ("f = ‸max 1 2\n", "g", "outside this project"),
            ("‸main = print 1\n", "g", "starts there"),
            ("f :: ‸a -> a\nf x = x\n", "b", "no variable"),
            ("‸f = 1\ng = f + True\n", "h", "Main.cinch:2"),
            ("foreign import ccall ‸abs :: I32 -> I32\n", "labs", "foreign symbol"),
            ('#[recursion("bounded(n)")]\nf :: Nat -> Nat\nf ‸n = n\n', "k", "assertion"),
            ("fsm Door where\n  Shut on push -> Open\nx = Door.‸step\n", "go", "declares it"),
            ("-- ‸f\nf = 1\n", "g", "no name"),
            *(("‸f = 1\n", new, "one word") for new in ["G", "if", "a b", "A.b", "+", "1", "g -- h"]),
        ]:
            self.refuses(source, new, reason)
        self.refuses({"cinch.toml": "[nonsense]", "Main.cinch": "‸f = 1\n"}, "g", "cinch.toml has an error")

    def test_preparing(self) -> None:
        found = self.ask("textDocument/prepareRename", "f = 1\ng = Main.‸f\n")["result"]
        self.assertEqual(found, {"start": {"line": 1, "character": 9}, "end": {"line": 1, "character": 10}})
        self.assertIn("error", self.ask("textDocument/prepareRename", "g = ‸max 1 2\n"))


class Asking(Session):
    def references(self, files: str | dict[str, str], declarations: bool) -> list[str]:
        found = self.ask("textDocument/references", files, context={"includeDeclaration": declarations})["result"]
        starts = [(Path(self.name_of(each["uri"])).stem, each["range"]["start"]) for each in found]
        return sorted(f"{name}:{start['line']}:{start['character']}" for name, start in starts)

    def test_references(self) -> None:
        files = {
            "Lib.cinch": "pub f :: Int\nf = 1\n",
            "Main.cinch": 'import Lib\ng = ("😀", ‸f)\nh = f + True\nk f = f\n',
        }
        self.assertEqual(self.references(files, False), ["Main:1:11", "Main:2:4"])
        self.assertEqual(self.references(files, True), ["Lib:0:4", "Lib:1:0", "Main:1:11", "Main:2:4"])
        files = {"Lib.cinch": "f = List.sum [1]\n", "Main.cinch": "g = List.‸sum [2]\nh = Array.sum [3]\n"}
        self.assertEqual(self.references(files, False), ["Lib:0:9", "Main:0:9"])

    def active(self, marked: str) -> str | None:
        header = "-- Pads.\npäd :: Int -> (Char -> Bool) -> inout String -> Int\npäd n _ _ = n\n"
        found = self.ask("textDocument/signatureHelp", header + marked)["result"]
        if not found:
            return None
        signature = found["signatures"][found["activeSignature"]]
        start, end = signature["parameters"][found["activeParameter"]]["label"]
        return f"{signature['label'].split()[0]}: {signature['label'][start:end]}"

    def test_signature_help(self) -> None:
        for marked, wanted in [
            ("f = päd ‸", "päd: Int"),
            ("f = päd 1‸2", "päd: Int"),
            ("f r = päd r.xs[0] ‸", "päd: (Char -> Bool)"),
            ('f = päd (String.length "😀\\{1 + 2}") (\\c -> True) &‸', "päd: inout String"),
            ("f = päd (1 + ‸", "päd: Int"),
            ("f = päd (max 1 ‸", "max: a"),
            ("f = List.replicate 1 ‸", "replicate: a"),
            ("f = Just ‸", "Just: a"),
            ("f :: (Bool -> Int) -> Int\nf g = g ‸", "g: Bool"),
            ("f = do\n  päd 1\n    Char.isSpace\n    ‸", "päd: inout String"),
            ("f = do\n  päd 1\n  ‸", None),
            ("f = max 1 2 ‸", None),
            ("f = päd 1 + ‸", None),
            ("f = päd 1 -- a ‸", None),
        ]:
            self.assertEqual(self.active(marked), wanted, marked)

    def test_workspace_symbols(self) -> None:
        files = {"Main.cinch": "‸unitPrice = 1\nother = 2\n", "Shop/Item.cinch": "record Item where\n  upper :: Int\n"}
        found = self.ask("workspace/symbol", files, query="UP")["result"]
        listed = [(each["name"], each.get("containerName"), self.name_of(each["location"]["uri"])) for each in found]
        self.assertEqual(listed, [("unitPrice", None, "Main.cinch"), ("upper", "Item", "Shop/Item.cinch")])

    def test_inlay_hints(self) -> None:
        source = (
            '‸k = 1.5\nf :: List a -> Int\nf xs = do\n  let ("😀", é) = ("", xs) else return 0\n  var n :: Int = 0\n'
        )
        source += "  for _x in é do\n    let more = n > 0\n  n\nunseen = 1\n"
        lines = {"start": {"line": 0, "character": 0}, "end": {"line": 7, "character": 0}}
        hints = self.ask("textDocument/inlayHint", source, range=lines)["result"]
        shown = [(hint["position"]["line"], hint["position"]["character"], hint["label"]) for hint in hints]
        self.assertEqual(shown, [(0, 1, ":: F64"), (3, 14, ":: List a"), (6, 12, ":: Bool")])


unittest.main()
