"""Counted loops over arrays, run with bounds and data at the edge of every check. The optimised program, which
versions them, must print what the plain one prints, and trap with the same words at the same place."""

from collections import Counter
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, parse_case
from tools.programs.check import expect_success
from tools.programs.hazards.scenario import block, function
from tools.programs.keep import keep
from tools.runner import TRAP_STATUS, Sandbox, ledger_problems, sandbox_for

LOOPS = 4
TRIALS = 24
LARGEST = {"Int": 2**63 - 1, "I32": 2**31 - 1, "I16": 2**15 - 1, "U8": 255, "U32": 2**32 - 1, "F64": 1000}
INDICES = ["i"] * 6 + ["i + k", "i - k", "i + 1", "i - 1", "i * s", "i * s + k", "2 * i", "to - 1 - i", "k", "i / 2"]
HEADS = [
    *["for i in from ..< to"] * 6,
    "for i in from ..< to - k",
    *["for i in from ..= to - 1"] * 3,
    "for i in Iter.descending (from ..< to)",
    "for i in Iter.stepBy 2 (from ..< to)",
]
WHILES = [("from", "i < to", "i += 1"), ("from", "i + 3 <= to", "i += 3"), ("to - 1", "i >= from", "i -= 1")]
WHILES += [("from", "i <= to - k", "i += max 1 s")]

SUPPORT = """
argument :: Int -> IO Int
argument at = Maybe.expect "a number" (Maybe.andThen Int.parse (List.first (List.drop at getArgs)))
"""


class Loop:
    def __init__(self, random: Random, number: int) -> None:
        self.random, self.number = random, number
        self.type = random.choice(list(LARGEST))
        # Most loops have few shapes of index, so that some trials get through them.
        self.indices = ["i", *random.sample(INDICES, 2)]

    def index(self) -> str:
        return self.random.choice(self.indices)

    def value(self, depth: int) -> str:
        if depth == 0:
            at, row = self.index(), self.random.choice(["1", "k", "s"])
            reads = [f"xs[{at}]"] * 4 + [f"out[{at}]", f"rows[{row}][{at}]", f"grid[1][{at}]", f"table@[{at}]"]
            return self.random.choice([*reads, "c", "3", f"(T.from ({at}))", f"(T.from bytes[{at}])"])
        forms = ["({} + {})"] * 3 + ["({} * {})", "({} - {})", "(max {} {})", "({} / 3)", "({} / c)"]
        if self.type != "F64":
            forms += ["({} +% {})", "({} >> 2)", "({} >> s)", "({} .&. 15)", "({} % 7)", "(T.from (I16.from {}))"]
        return self.random.choice(forms).format(*(self.value(self.random.randrange(depth)) for _ in range(2)))

    def statement(self, may_nest: bool) -> str:
        value, at = self.value(self.random.randrange(3)), self.index()
        forms = [f"out[{at}] := {value}"] * 3 + [f"out[{at}] += {value}", f"grid[k][{at}] := {value}"]
        forms += [f"grid[1][s] += {value}", f"out[k] += {value}"]
        forms += [f"total += {value}", f"Array.push &pushed {value}"] * 2
        if may_nest:
            inner = self.statement(False)
            forms += [f"if {value} > c then {inner}", f"if i > k then {inner}", f"if {value} == c then break"]
            forms += [block("for d in 0 ..< 2", [f"total += xs[{at} + d]"])]
        return self.random.choice(forms)

    def relaxation(self) -> list[str]:
        """Reads the array that it writes to: at a fixed place, and at one that moves."""
        choice = self.random.choice
        nested = ("grid[k][i]", choice(["grid[k][from + 3]", "grid[1][7]"]), choice(["grid[s][i]", "grid[1][i]"]))
        target, fixed, moving = choice([nested, ("out[i + k]", choice(["out[k + 5]", "out[s]"]), "out[i + s]")])
        forms = [f"{target} := via", f"if via > {target} then {target} := via", f"{target} := max {target} via"]
        return [f"let via = {fixed} + {moving}", choice(forms)]

    def text(self) -> str:
        body = [self.statement(True) for _ in range(self.random.choice([1, 1, 2, 3]))]
        if self.random.random() < 0.25:
            body = self.relaxation()
        if self.random.random() < 0.7:
            loop = [block(self.random.choice(HEADS), body)]
        else:
            start, test, step = self.random.choice(WHILES)
            loop = [f"var i = {start}", block(f"while {test}", [*body, step])]
        arrays = "Array T -> Bytes -> Array (Array T) -> inout Array T -> inout Array (Array T)"
        tested = function(
            "loop@",
            f"Int -> Int -> Int -> Int -> T -> {arrays} -> (T, Array T)",
            "from to k s c xs bytes rows out grid",
            ["var total = 0", "var pushed = [1]", *loop, "(total, pushed)"],
        )
        trial = [
            "let (n, spike, height) = (argument 1, argument 2, argument 3)",
            "let xs = Array.generate n (\\j -> T.from (if j == spike then height else j % 3))",
            "let bytes = Array.freeze (Array.generate n (\\j -> U8.wrapFrom (j * 7)))",
            "var out = Array.generate n (\\j -> T.from (5 + j % 2))",
            "var grid = [out, out, xs]",
            "let before = if spike % 2 == 0 then grid else []",
            "let c = T.from (argument 8)",
            "print (loop@ (argument 4) (argument 5) (argument 6) (argument 7) c xs bytes [out, xs, xs] &out &grid)",
            "print (out, grid, before)",
        ]
        table = "table@ :: Array T\ntable@ = Array.generate 40 (\\j -> T.from (j % 4))"
        text = "\n\n".join([table, "#[noinline]\n" + tested, function("trial@", "IO ()", "", trial)])
        return text.replace("T.", f"{self.type}.").replace(" T", f" {self.type}").replace("(T,", f"({self.type},")

    def arguments(self) -> list[int]:
        choice, largest = self.random.choice, LARGEST[self.type]
        length = choice([40, 40, 40, 7, 2100])
        spike = [self.random.randrange(length), choice([1, 2, largest, largest // 2 + 1, largest // length])]
        ends = [choice([0, 0, 1, 1, 2, -1]), choice([length, length, length - 1, length + 1, length // 2, 20, 21])]
        others = [choice([0, 1, 1, 2, -1, 2**63 - 9]), choice([1, 1, 1, 2, 0, -1, 2**61]), choice([0, 1, 2, 2, 90])]
        return [self.number, length, *spike, *ends, *others]


def program_of(loops: list[Loop]) -> str:
    arms = "".join(f"  {loop.number} -> trial_{loop.number}\n" for loop in loops)
    texts = [loop.text().replace("@", f"_{loop.number}") for loop in loops]
    return "\n\n".join(texts) + f"\n{SUPPORT}\nmain :: IO ()\nmain = case argument 0 of\n{arms}  _ -> ()\n"


def compare(sandbox: Sandbox, arguments: list[str]) -> str:
    plain, optimised = (sandbox.run([program, *arguments], []) for program in ("./plain", "./optimised"))
    expect_success(plain, TRAP_STATUS)
    wanted, found = (
        (run.status, run.out, run.err.splitlines()[:1] if run.status else []) for run in (plain, optimised)
    )
    if wanted != found or (not plain.status and optimised.err and ledger_problems(optimised)):
        raise CaseError(f"given {' '.join(arguments)}, -O0 ends with `{plain.err}` and -O2 with `{optimised.err}`")
    return "loops trapped" if plain.status else "loops ended"


def check_loops(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """Each loop is small already."""
    random = Random(f"loops {seed}")
    loops = [Loop(random, number) for number in range(LOOPS)]
    text = program_of(loops)
    with sandbox_for(parse_case(""), cinch) as sandbox:
        (sandbox.folder / MAIN).write_text(text)
        try:
            for name, mode in (("plain", ["-O0"]), ("optimised", ["-O2", *["--verify"] * (seed % 3 == 0)])):
                expect_success(sandbox.run(["cinch", "build", MAIN, *mode, "-o", name], []))
            trials = [loop.arguments() for loop in loops for _ in range(TRIALS)]
            return Counter(compare(sandbox, [str(number) for number in trial]) for trial in trials)
        except CaseError as error:
            raise keep({MAIN: text}, f"loops-{seed}", str(error)) from None
