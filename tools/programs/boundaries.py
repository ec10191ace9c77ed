"""Values of random types, which must be unchanged once they have crossed to a component's host and back, or into the
next version of a replaceable module."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tools.case import CaseError, parse_case
from tools.programs.check import files_of
from tools.programs.keep import keep
from tools.runner import run_case


@dataclass(frozen=True)
class Sample:
    type: str
    wit: str
    value: str


SCALARS = [
    Sample("Bool", "bool", "True"),
    Sample("Char", "char", "'é'"),
    Sample("String", "string", '"a 世界"'),
    Sample("String", "string", '""'),
    Sample("U8", "u8", "255"),
    Sample("I16", "s16", "(-32768)"),
    Sample("U32", "u32", "4294967295"),
    Sample("Int", "s64", "(-9223372036854775807)"),
    Sample("F32", "f32", "(-1.5)"),
    Sample("F64", "f64", "0.1"),
]


class Samples:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.declarations: list[str] = []
        self.wit: list[str] = []

    def named(self, kind: str, parts: list[Sample]) -> Sample:
        letter = chr(ord("a") + len(self.wit) // 26) + chr(ord("a") + len(self.wit) % 26)
        name, labels = f"T{letter}", [f"{part}{letter}" for part in "pqrs"[: len(parts)]]
        pairs = list(zip(labels, parts, strict=True))
        if kind == "record":
            fields = "".join(f"  {label} :: {part.type}\n" for label, part in pairs)
            self.declarations.append(f"pub record {name} where\n{fields}  deriving (Eq)\n")
            members = [f"{label}: {part.wit}" for label, part in pairs]
            value = f"({name} {{ {', '.join(f'{label} = {part.value}' for label, part in pairs)} }})"
        else:
            holds = [kind == "variant" and at != 1 for at in range(len(pairs))]
            cases = [(label, part if held else None) for (label, part), held in zip(pairs, holds, strict=True)]
            written = [label.title() + (f" {part.type}" if part else "") for label, part in cases]
            self.declarations.append(f"pub data {name} = {' | '.join(written)} deriving (Eq)\n")
            members = [label + (f"({part.wit})" if part else "") for label, part in cases]
            label, held = self.random.choice(cases)
            value = f"({label.title()} {held.value if held else ''})"
        self.wit.append(f"  {kind} {name.lower()} {{ {', '.join(members)} }}\n")
        return Sample(name, name.lower(), value)

    def sample(self, depth: int) -> Sample:
        if depth == 0:
            return self.random.choice(SCALARS)
        kind = self.random.choice(["record", "variant", "enum", "list", "option", "result", "tuple"])
        one, other = (self.sample(self.random.randrange(depth)) for _ in range(2))
        if kind == "list":
            value = ", ".join([one.value] * self.random.randrange(4))
            return Sample(f"({self.random.choice(['Array', 'Slice'])} {one.type})", f"list<{one.wit}>", f"[{value}]")
        if kind == "option":
            return Sample(
                f"(Maybe {one.type})", f"option<{one.wit}>", self.random.choice(["Nothing", f"(Just {one.value})"])
            )
        if kind == "result":
            value = self.random.choice([f"(Ok {one.value})", f"(Err {other.value})"])
            return Sample(f"(Result {other.type} {one.type})", f"result<{one.wit}, {other.wit}>", value)
        if kind == "tuple":
            return Sample(
                f"({one.type}, {other.type})", f"tuple<{one.wit}, {other.wit}>", f"({one.value}, {other.value})"
            )
        return self.named(kind, [one, other, *(self.sample(0) for _ in range(self.random.randrange(3)))])


HOST = """\
import {{ readFileSync }} from "node:fs";
import {{ instantiate }} from "./out/app.js";

const imports = {{ "fuzz:app/host": {{ {imports} }} }};
const app = await instantiate((file) => WebAssembly.compile(readFileSync(`out/${{file}}`)), imports);
"""


# A result is in a tuple, since the host would throw an outermost `Err`.
CROSSING = """
foreign import wit "host.same-{letter}" same{upper} :: {types} -> IO (U8, {type})

pub make{upper} :: IO (U8, {type})
make{upper} = (0, {value})

pub test{upper} :: {types} -> IO Bool
test{upper} {names} = same{upper} {names} == make{upper} && xa == {value}
"""


def component(random: Random) -> str:
    """Many copies of an argument do not fit in registers, and so go through memory."""
    samples = Samples(random)
    code, imported, exported, imports, calls = "", "", "", "", ""
    for letter in "abc":
        sample, copies, upper = samples.sample(random.randint(1, 2)), random.choice([1, 1, 2, 9]), letter.upper()
        types, names = " -> ".join([sample.type] * copies), [f"x{name}" for name in "abcdefghi"[:copies]]
        params, result = ", ".join(f"{name}: {sample.wit}" for name in names), f"tuple<u8, {sample.wit}>"
        code += CROSSING.format(
            letter=letter, upper=upper, types=types, type=sample.type, value=sample.value, names=" ".join(names)
        )
        imported += f"  same-{letter}: func({params}) -> {result};\n"
        exported += f"  export make-{letter}: func() -> {result};\n  export test-{letter}: func({params}) -> bool;\n"
        imports += f"same{upper}: (...values) => [0, values.at(-1)], "
        calls += f"console.log(app.test{upper}(...Array({copies}).fill(app.make{upper}()[1])));\n"
    used = f"  use host.{{{', '.join(line.split()[1] for line in samples.wit)}}};\n" * bool(samples.wit)
    return f"""{"".join(samples.declarations)}{code}
-- $ cinch build Main.cinch --target wasm32 --world app.wit {random.choice(["-O0", "-O2"])} -o app.wasm
-- $ node "$PROJECT/tools/node/transpile.mjs" app.wasm out && node host.mjs
-- > true
-- > true
-- > true
-- file: app.wit
package fuzz:app;
interface host {{\n{"".join(samples.wit)}{imported}}}
world app {{\n{used}  import host;\n{exported}}}
-- file: host.mjs
{HOST.format(imports=imports)}{calls}"""


REPLACEMENT = """import replaceable Store

main :: IO ()
main = do
  var count = 0
  print (Store.put &count {first.value} == Nothing, Store.put &count {first.value} == Just {first.value})
  print (Result.isOk (Hot.load "unfit.so"), Hot.load "next.so")
  print (Store.put &count {first.value} == Just {first.value}, count)
-- $ cinch build next/Store.cinch --emit module {flags} -o next.so
-- $ cinch build unfit/Store.cinch --emit module {flags} -o unfit.so
-- $ cinch run Main.cinch {flags}
-- > (True, True)
-- > (False, Ok ())
-- > (True, 12)
-- file: Store.cinch
{types}
static var kept :: Maybe {first.type} = Nothing

static var log :: List String = []

pub put :: inout Int -> {first.type} -> IO (Maybe {first.type})
put count value = do
  count += 1
  log := show count : log
  exchange &kept (Just value)
-- file: next/Store.cinch
{types}
upgrade Maybe {first.type} to (List {first.type}, Maybe {second.type}) where
  migrate old = (Maybe.toList old, Just {second.value})

static var kept :: (List {first.type}, Maybe {second.type}) = ([], Nothing)

static var log :: List String = []

pub put :: inout Int -> {first.type} -> IO (Maybe {first.type})
put count value = do
  if snd kept == Just {second.value} && log == ["2", "1"] then count += 10
  List.first (fst (exchange &kept ([value], Nothing)))
-- file: unfit/Store.cinch
{types}
static var kept :: (Maybe {first.type}, Int) = (Nothing, 0)

static var log :: List String = []

pub put :: inout Int -> {first.type} -> IO (Maybe {first.type})
put _ _ = if log == [] then Nothing else fst kept
"""


def replacement(random: Random) -> str:
    """One new version migrates the state. The other cannot, and must leave it as it was."""
    samples = Samples(random)
    first, second = samples.sample(2), samples.sample(1)
    flags = random.choice(["-O0 --verify", "-O0", "-O2"])
    return REPLACEMENT.format(first=first, second=second, types="".join(samples.declarations), flags=flags)


def check_file_test(cinch: Path, source: str, kind: str, seed: int) -> Counter[str]:
    try:
        run_case(parse_case(source), cinch)
    except CaseError as error:
        raise keep(files_of(source), f"{kind}-{seed}", str(error)) from None
    return Counter([kind])


def check_component(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    return check_file_test(cinch, component(Random(f"components {seed}")), "components", seed)


def check_replacement(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    return check_file_test(cinch, replacement(Random(f"replacements {seed}")), "replacements", seed)
