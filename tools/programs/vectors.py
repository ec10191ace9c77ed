"""Random vector code. Each target must compute the lanes that the evaluator does, and the prover may deny none."""

import re
from collections import Counter
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, Step, parse_case
from tools.programs.check import expect_success
from tools.programs.keep import keep
from tools.runner import TRAP_STATUS, Sandbox, check_run, sandbox_for

BY_SIZE = [["U8", "I8"], ["U16", "I16"], ["U32", "I32", "F32"], ["U64", "I64", "F64"]]
TYPES = [name for names in BY_SIZE for name in names]
TARGETS = ["x86-64-v3", "x86-64-v3", "aarch64", "wasm32-simd"]
EXPRESSIONS = 8
CLAIMS = 3
ARGUMENT = 5

# `V` is a vector of the type `T`, `M` a mask of it and `#` a digit. `{U}` is a vector of another type.
ANY = [
    *[f"Simd.{name} V V" for name in ("min", "max", "interleaveLow", "interleaveHigh")],
    "Simd.select M V V",
    "Simd.splat (Simd.lane 1 V)",
    "Simd.splat (Simd.minimum V)",
    "Simd.splat (Simd.maximum V)",
    "Simd.splat (T.from (Simd.countTrue M))",
    "Simd.splat (T.from (Simd.firstTrue M))",
    "Simd.splat (if Simd.any M || Simd.isSet 1 M then # else 7)",
    "Simd.loadPadded # 1 (Slice.fromList [T.from n, #, #] :: Slice T)",
]
INTEGERS = [
    *[f"Simd.{name} V V" for name in ("wrappingAdd", "wrappingSub", "wrappingMul", "and", "or", "xor")],
    *["Simd.saturatingAdd V V", "Simd.saturatingSub V V", "Simd.shiftLeft V #", "Simd.shiftRight V #"],
    *[f"Simd.{name} (Simd.and V (Simd.splat 7)) (Simd.splat #)" for name in ("add", "multiply")],
    "Simd.subtract (Simd.or V (Simd.splat 3)) (Simd.splat #)",
    "Simd.splat (Simd.wrappingSum V)",
]
FLOATS = [*[f"Simd.{name} V V" for name in ("add", "subtract", "multiply", "divide")], "Simd.sqrt V", "Simd.fma V V V"]
SPECIAL = {
    "U8": [
        "Simd.lookup [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, #] V",
        "Simd.spreadTriples V",
        "Simd.packTriples V",
    ],
    "U32": ["Simd.dotQuads {U8} {U8}"],
    "U64": ["Simd.sumOctets {U8}"],
}
MASKS = [f"Simd.{name} V V" for name in ("equal", "notEqual", "less", "lessEqual", "greater")]
MASKS += ["Simd.both M M", "Simd.either M M", "Simd.invert M"]

SHOWN = """
shown :: (Numeric a, Show a) => using (vectors :: VecU32Target t w) => Lanes t a -> String
shown v = do
  var all = []
  for i in 0 ..< Simd.laneCount v do
    all := Simd.lane i v : all
  show (List.reverse all)
"""


def conversions(type_: str) -> list[str]:
    size = next(size for size, names in enumerate(BY_SIZE) if type_ in names)
    kind = "UIF".index(type_[0])
    forms = [f"Simd.bitCast {{{other}}}" for other in ("U8", "I32", "U64", "F32")]
    forms += [
        f"Simd.convert (Simd.min {{{other}}} (Simd.splat 99))"
        for other in BY_SIZE[size]
        if other[0] != "I" and other != type_
    ]
    if size > 0 and kind < len(BY_SIZE[size - 1]):
        forms += [f"Simd.widen{half} {{{BY_SIZE[size - 1][kind]}}}" for half in ("Low", "High")]
    if size + 1 < len(BY_SIZE) and type_[0] != "F":
        forms += ["Simd.narrow {0} {0}".format(f"{{{BY_SIZE[size + 1][kind]}}}")] * 2
    return forms


def filled(random: Random, form: str, type_: str, depth: int) -> str:
    def part(match: re.Match[str]) -> str:
        if match[0] in "T#":
            return type_ if match[0] == "T" else str(random.randrange(4))
        if match[0] == "M":
            return f"({filled(random, random.choice(MASKS if depth > 0 else MASKS[:3]), type_, depth - 1)})"
        return vector(random, match[1] or type_, depth - 1)

    return re.sub(r"\b[VMT]\b|#|\{(\w+)\}", part, form)


def vector(random: Random, type_: str, depth: int) -> str:
    if type_[0] == "F":
        leaves, forms = ["Simd.splat (T.from n / #)", f"Simd.convert (Simd.indices :: Lanes t U{type_[1:]})"], FLOATS
    else:
        leaves = [
            "Simd.splat (T.wrapFrom (n *% -#7))",
            "Simd.wrappingMul Simd.indices (Simd.splat (T.wrapFrom (n *% #9)))",
        ]
        forms = INTEGERS
    group = random.choice([ANY, forms, conversions(type_), SPECIAL.get(type_, forms)]) if depth > 0 else leaves
    return f"({filled(random, random.choice(group), type_, depth)} :: Lanes t {type_})"


def program_of(expressions: list[str]) -> str:
    functions = "".join(
        f"#[noinline]\nf{k} :: using (vectors :: VecU32Target t w) => Int -> String\nf{k} n = shown {text}\n\n"
        for k, text in enumerate(expressions)
    )
    calls = "".join(f"    putStrLn (f{k} ({ARGUMENT} + List.length getArgs))\n" for k in range(len(expressions)))
    main = "main :: IO ()\nmain = case Target.detectVecU32 () of\n  Nothing -> ()\n  Just vectors -> do\n"
    return functions + main + calls + SHOWN


def check_claims(sandbox: Sandbox, expressions: list[str], printed: list[str]) -> Counter[str]:
    """Each claim is false at the width that was run."""
    firsts = [(text, lanes[1:].partition(",")[0]) for text, lanes in zip(expressions, printed, strict=False)]
    decided = [(text, first) for text, first in firsts if not re.search(r"F\d\d|wrappingMul .*wrappingMul", text)]
    binders = f"using (vectors :: VecU32Target t w) => {{n :: Int | n == {ARGUMENT}}}"
    claims = [
        f"proof p{k} :: {binders} -> Simd.lane 0 {text} /= {first}\n"
        for k, (text, first) in enumerate(decided[:CLAIMS])
    ]
    (sandbox.folder / "Claims.cinch").write_text("".join(claims))
    outcome = sandbox.run(["cinch", "check", "Claims.cinch"], [])
    refused = re.findall(r"(?m)^error\[proof-failed\].*\n *--> Claims.cinch:(\d+)", outcome.err)
    if len(set(refused)) != len(claims):
        raise CaseError(f"of these false claims, only those of lines {refused} are refused\n{''.join(claims)}")
    return Counter({"vectors: false claims refused": len(claims)})


def check_vectors(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """Each expression is small already."""
    random = Random(f"vectors {seed}")
    expressions = [
        vector(random, random.choice([*TYPES, "U8", "U8"]), random.randint(1, 2)) for _ in range(EXPRESSIONS)
    ]
    text, target = program_of(expressions), random.choice(TARGETS)
    if target.startswith("x86") and "avx2" not in Path("/proc/cpuinfo").read_text():
        target = "aarch64"
    command = ["env", f"CINCH_CPU={target}", "cinch", "run", MAIN, "--target", target]
    with sandbox_for(parse_case(text), cinch) as sandbox:
        try:
            wanted = sandbox.run([*command, "--eval"], [])
            expect_success(wanted, TRAP_STATUS)
            step = Step(stdout=wanted.out.splitlines(), status=wanted.status)
            check_run(step, sandbox, [*command, random.choice(["-O0", "-O2"])], False)
            return check_claims(sandbox, expressions, step.stdout) + Counter([f"vectors on {target}"])
        except CaseError as error:
            raise keep({MAIN: text}, f"vectors-{seed}", str(error)) from None
