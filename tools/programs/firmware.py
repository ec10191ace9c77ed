"""Firmware whose handlers share statics and a register with `main`.

The generator knows which programs race, and those must be refused. In the rest `main` raises each interrupt itself, so
the board must print what the evaluator prints when `main` calls the handlers.
"""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tools.boards import BOARDS
from tools.case import MAIN, CaseError, Step, parse_case
from tools.programs.check import expect_success
from tools.programs.hazards.scenario import function
from tools.programs.keep import keep
from tools.programs.template import version
from tools.runner import Sandbox, check_run, sandbox_for

MAIN_PRIORITY = -1
DECLARATIONS = """
#[repr(u8)]
data Parity = Without | Even | Odd

#[repr(bits(U32))]
record Control where
  isOn            :: Bool
  parity          :: Parity
  #[bits(3)] mode :: U8

record Pair where
  left  :: U32
  right :: U32

native: register control :: Control at {spare}
model: static var control :: Control = Control {{ isOn = False, parity = Without, mode = 0 }}
static var word :: U32 = 1
{section}static var wide :: U64 = 2
static var table :: Fixed 4 U32 = Fixed.replicate 3
static var pair :: Pair = Pair {{ left = 4, right = 5 }}
static var seen :: U32 = 0

bump :: inout U32 -> ()
bump place = place := place *% 3 +% 1

#[noinline]
digest :: U32 -> U32
digest n = do
  var cells = Fixed.replicate n :: Fixed 24 U32
  for i in 1 ..< 24 do
    cells[i] := cells[i - 1] *% 31 +% U32.from i
  var sum = 0
  for cell in cells do
    sum := sum .^. cell
  sum +% Slice.foldl (+%) 0 (borrow cells[2 ..< 5])

listed :: U32 -> U32
listed n = region scratch pin(256) do
  var xs = []
  for i in 0 ..< 4 do
    xs := n +% i : xs
  List.foldl (+%) 0 xs

#[on-trap]
stopped :: IO ()
stopped = ()
"""
CORTEX = """
native: register pending :: U32 at 0xE000E200

native: raise :: U32 -> IO ()
native: raise line = do { pending := line; asm "dsb"; asm "isb" }
"""
RISCV = """
native: register software :: U32 at 0x02000000

native: raise :: U32 -> IO ()
native: raise line = do { software := line; asm "csrs mie, zero"; while software /= 0 do asm "csrs mie, zero" }
"""
ASSEMBLY = {"cortex": 'asm "mov $0, $1" &copy sum', "riscv": 'asm "mv $0, $1" &copy sum'}


@dataclass(frozen=True)
class Access:
    static: str
    statement: str  # It may read and change the variable `sum`.
    writes: bool = True
    lends: bool = False


ACCESSES = [
    Access("word", "sum := sum +% word", writes=False),
    Access("word", "word := digest (word +% sum)"),
    Access("word", "bump &word", lends=True),
    Access("wide", "sum := sum +% U32.wrapFrom (wide % 1000)", writes=False),
    Access("wide", "wide := wide *% 65599 +% U64.from sum"),
    Access("table", "sum := sum +% Slice.foldl (+%) 0 (borrow table[0 ..< 3])", writes=False),
    Access("table", "table[Int.from (sum % 4)] := sum"),
    Access("table", "Slice.fill &table[1 ..< 3] sum", lends=True),
    Access("pair", "sum := sum +% pair.left", writes=False),
    Access("pair", "bump &pair.right", lends=True),
    Access("pair", "pair := Pair { left = pair.right, right = sum }"),
    Access("control", "control.mode := U8.from (sum % 8)"),
    Access("control", "control.parity := if sum % 2 == 0 then Even else Odd"),
]
# What an object without a C library cannot do.
HOSTED = [
    "print sum",
    "sum := U32.from (List.length (List.range 0 (Int.from sum)))",
    "sum := U32.from (F32.sin (F32.from sum))",
]


@dataclass(frozen=True)
class Use:
    access: Access
    priority: int
    is_masked: bool


def races(use: Use, uses: list[Use]) -> bool | None:
    """None where the rules allow either verdict."""
    others = [other for other in uses if other.access.static == use.access.static]
    above = [other for other in others if other.priority > use.priority]
    writers = {other.priority for other in others if other.access.writes}
    if use.is_masked or not above or not writers:
        return False
    is_lent = any(other.access.lends and not other.is_masked for other in others)
    if use.access.static == "word" and len(writers) == 1:
        return None if is_lent else False
    return True if use.access.writes or any(other.access.writes for other in above) else None


class Firmware:
    def __init__(self, seed: int) -> None:
        self.random = random = Random(f"firmware {seed}")
        self.target = random.choice(list(BOARDS))
        self.is_riscv = self.target == "riscv32"
        self.priorities = [random.randrange(3) for _ in range(1 if self.is_riscv else random.randint(1, 3))]
        self.care = random.choice([1, 1, 1, 0.85])
        self.uses: list[Use] = []
        self.helpers: list[str] = []

    def statements(self, priority: int) -> list[str]:
        statements = []
        for access in self.random.sample(ACCESSES, 3):
            is_masked = priority < max(self.priorities) and self.random.random() < self.care
            self.uses.append(Use(access, priority, is_masked))
            statement = access.statement
            if self.random.random() < 0.4:
                name = f"helper{len(self.helpers)}"
                self.helpers.append(function(name, "inout U32 -> IO ()", "sum", [statement]))
                statement = f"{name} &sum"
            statements.append(f"critical do {statement}" if is_masked else statement)
        return statements

    def handler(self, number: int, priority: int) -> str:
        body = [f"var sum = {number + 7} :: U32", *self.statements(priority), "critical do seen := seen *% 5 +% sum"]
        text = function(f"handler{number}", "IO ()", "", body)
        quiet = "\nnative:   software := 0" * self.is_riscv
        return f"native: #[interrupt({3 if self.is_riscv else 16 + number}, priority = {priority})]\n{text}{quiet}"

    def source(self, last: str) -> str:
        handlers = [self.handler(*handler) for handler in enumerate(self.priorities)]
        lines = ["  control := Control { isOn = True, parity = Without, mode = 1 }", "  var sum = listed 9"]
        for number in self.random.choices(range(len(handlers)), k=2):
            lines += [f"  {statement}" for statement in self.statements(MAIN_PRIORITY)]
            lines += [f"native:   raise {1 << number}", f"model:   handler{number}"]
        lines += [
            "  var copy = 0 :: U32",
            f"native:   {ASSEMBLY['riscv' if self.is_riscv else 'cortex']}",
            "model:   copy := sum",
        ]
        lines += [
            "  critical do sum := copy +% seen +% word +% table[1] +% pair.left +% U32.from control.mode",
            f"  {last}",
        ]
        declarations = DECLARATIONS.format(
            spare="0x807FFF00" if self.is_riscv else "0x203FFF00",
            section=self.random.choice(["", '#[section(".counters")]\n']),
        )
        main = "\n".join(["pub main :: IO ()", "main = do", *lines])
        return "\n\n".join([declarations, RISCV if self.is_riscv else CORTEX, *self.helpers, *handlers, main]) + "\n"


def codes_of(sandbox: Sandbox, *command: str) -> set[str]:
    outcome = sandbox.run(["cinch", *command], [])
    expect_success(outcome, 1)
    return set(re.findall(r"(?m)^error\[([\w-]+)\]", outcome.err))


def judge(sandbox: Sandbox, firmware: Firmware, source: str, last: str) -> str:
    verdicts = {races(use, firmware.uses) for use in firmware.uses}
    codes = codes_of(sandbox, "check", MAIN, "--board", BOARDS[firmware.target].name)
    if codes - {"interrupt-race"} or (True in verdicts and not codes) or (verdicts == {False} and codes):
        raise CaseError(f"it {'races' if True in verdicts else 'does not race'}, and the errors are {sorted(codes)}")
    if codes:
        return "firmware refused: interrupt-race"
    if last != HOSTED[0] or firmware.random.random() < 0.2:
        codes = codes_of(sandbox, "build", MAIN, "--freestanding", "--target", firmware.target, "-o", "main.o")
        if codes != ({"freestanding"} if last in HOSTED else set()):
            raise CaseError(f"under --freestanding, with `{last}`, the errors are {sorted(codes)}")
        return f"firmware {'refused: freestanding' if codes else 'as an object'}"
    (sandbox.folder / "Model.cinch").write_text(version(source, "model").replace("critical do ", ""))
    wanted = sandbox.run(["cinch", "run", "Model.cinch", "--eval"], [])
    expect_success(wanted)
    level = firmware.random.choice(["-O0", "-Os", "-O2"])
    command = ["cinch", "run", MAIN, "--board", BOARDS[firmware.target].name, level]
    check_run(Step(stdout=wanted.out.splitlines()), sandbox, command, False)
    return f"firmware on {firmware.target}"


def check_firmware(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    firmware = Firmware(seed)
    last = firmware.random.choice([*HOSTED, *HOSTED[:1] * 5, "()"])
    source = firmware.source(last)
    with sandbox_for(parse_case(version(source, "native")), cinch) as sandbox:
        try:
            return Counter([judge(sandbox, firmware, source, last)])
        except CaseError as error:
            raise keep({MAIN: version(source, "native")}, f"firmware-{seed}", str(error)) from None
