"""Tries each stated limit from both sides, with the compiler's memory and processor time capped.

The caps are far above what any case needs. They catch growth that is out of proportion, and measure nothing.
"""

import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
STACK = 4096 * MIB  # Reserved, and not touched.
MEMORY = 2048 * MIB
SECONDS = 40

Files = dict[str, str]


@dataclass(frozen=True)
class Limit:
    make: Callable[[int], str | Files]
    accepted: int
    refused: list[int]
    refusal: str  # A pattern for the message.
    flags: tuple[str, ...] = ()


def lines(template: str, count: int) -> str:
    return "".join(template.format(n=n, before=n - 1) + "\n" for n in range(1, count + 1))


def file_size(size: int) -> str:
    return "-- " + "x" * (size - 4) + "\n"


def project_size(size: int) -> Files:
    return {"Main.cinch": "", "cinch.toml": "#" * (size - 1) + "\n"}


def nesting(depth: int) -> str:
    return "x :: Int\nx = " + "(" * depth + "1" + ")" * depth


def operands(count: int) -> str:
    return "x :: Int -> Int\nx n = n" + " + n" * (count - 1)


def type_parts(count: int) -> str:
    """Rows of ten parts each, with as many `Maybe` around them as are still missing. The signature has two more."""
    tens, ones = divmod(count - 1, 10)
    rows = ", ".join(["Row"] * tens)
    return f"type Row = ({', '.join(['Int'] * 9)})\nx :: {'Maybe (' * ones}({rows}){')' * ones} -> ()\nx _ = ()"


def value_size(size: int) -> str:
    return f"record Vast where\n  bytes :: Fixed {size} U8"


def signature_parameters(count: int) -> str:
    names = [f"a{n}" for n in range(count)]
    return f"signature Wide {' '.join(names)} where\n  wide :: {' -> '.join(names)}"


def macro_depth(depth: int) -> str:
    chain = lines("macro m{n} on function where\n  add #[m{before}]", depth - 1)
    return f"macro m0 on function where\n  add #[cold]\n{chain}#[m{depth - 1}] x = True"


def macro_tokens(count: int) -> str:
    """Each use makes about a thousand."""
    items = ", ".join(["True"] * 490)
    return f"macro m on function where\n  emit\n    a = [{items}]\n" + lines("#[m] x{n} = True", count // 1000)


def clones(count: int) -> str:
    """The count is rounded down to a power of two."""
    links = count.bit_length() - 1
    chain = lines("f{n} :: a -> Int\nf{n} x = f{before} (x, 'c') + f{before} (x, True)", links)
    return f"f0 :: a -> Int\nf0 _ = 1\n{chain}main :: Int\nmain = f{links} ()"


def match_pairs(pairs: int) -> str:
    rows = (" ".join("True" if column // 2 == row else "_" for column in range(2 * pairs)) for row in range(pairs + 1))
    return "".join(f"f {row} = 'x'\n" for row in rows)


def static_rounds(rounds: int) -> str:
    count = "count :: Int -> Int\ncount n = if n == 0 then 0 else count (n - 1)"
    return f"{count}\npub static var x :: Int = count {rounds}"


def ladder_frames(frames: int) -> str:
    down = f"down :: Int -> Int\ndown n = if n <= 1 || n > {frames} then 0 else 1 + down (n - 1)"
    return f'#[recursion("bounded({frames})")]\n{down}'


def world_depth(depth: int) -> Files:
    world = f"world w {{ type t = {'list<' * depth}u8{'>' * depth}; }}"
    return {"Main.cinch": "", "w.wit": world}


def world_parts(count: int) -> Files:
    return {"Main.cinch": "", "w.wit": f"world w {{ type t = tuple<{', '.join(['u8'] * count)}>; }}"}


def hard_claim(power: int) -> str:
    """It is true for every power, but only the first is in the solver's reach."""
    a, b, c = (" * ".join([name] * power) for name in "abc")
    positive = " -> ".join(f"{{{name} :: Int | 0 < {name} && {name} < 100000}}" for name in "abc")
    return f"proof sums :: {positive} -> {a} + {b} /= {c}" if power > 1 else f"proof sums :: {positive} -> a + b > 1"


WORLD = ("--target", "wasm32", "--world", "w.wit")
LIMITS = {
    "file": Limit(file_size, 64 * MIB, [64 * MIB + 1], "file-too-large.*64 MiB"),
    "project": Limit(project_size, MIB, [MIB + 1], "cinch.toml.*1 MiB"),
    "nesting": Limit(nesting, 999, [1001, 1_000_000], "nesting-limit.*1000"),
    # A million are accepted too, but take 3 GiB.
    "operands": Limit(operands, 200_000, [1_000_001], "nesting-limit.*1000000 operands"),
    "type": Limit(type_parts, 9_998, [10_001, 1_000_000], "type-too-large"),
    "value": Limit(value_size, 1024 * MIB, [1024 * MIB + 1, 1 << 62], "type-too-large"),
    "signature": Limit(signature_parameters, 63, [64], "from 1 to 63"),
    "macro-depth": Limit(macro_depth, 64, [65, 10_000], "macro-limit"),
    "macro-tokens": Limit(macro_tokens, 1_900_000, [2_100_000], "macro-limit.*2000000 tokens"),
    "clones": Limit(clones, 20_000, [40_000, 1 << 60], "too-many-clones"),
    "match": Limit(match_pairs, 10, [200], "match-too-complex"),
    "static": Limit(static_rounds, 1_000_000, [1 << 60], "static-not-constant"),
    "ladder": Limit(ladder_frames, 10_000, [10_001, 999_999_999], r"error\[recursion\]"),
    "world-depth": Limit(world_depth, 100, [101, 100_000], "more than 100 deep", WORLD),
    "world-parts": Limit(world_parts, 2_000, [2_001, 100_000], "more than 2000 parts", WORLD),
    "solver": Limit(hard_claim, 1, [3], "proof-failed"),
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (STACK + MEMORY, STACK + MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def check(limit: Limit, size: int) -> subprocess.CompletedProcess[str]:
    made = limit.make(size)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in ({"Main.cinch": made} if isinstance(made, str) else made).items():
            Path(folder, name).write_text(text)
        command = ["cinch", "check", "Main.cinch", *limit.flags]
        return subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True, check=False)


def main(names: list[str]) -> int:
    faults = 0
    for name in names or LIMITS:
        limit = LIMITS[name]
        for size in limit.accepted, *limit.refused:
            result = check(limit, size)
            is_refused = result.returncode == 1 and re.search(limit.refusal, result.stderr)
            if not (result.returncode == 0 if size == limit.accepted else is_refused):
                print(f"{name} at {size}: status {result.returncode}\n{result.stderr[:600]}", file=sys.stderr)
                faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
