"""Generates programs that are large in one way, on which the compiler's cost must grow no faster than their size.

`python3 tools/shapes.py NAME SIZE` prints one.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

Lines = Iterator[str]
UNKNOWN = "List.length getArgs"  # Zero, which the optimiser cannot know.


def recursive_types(size: int) -> Lines:
    for i in range(size):
        a, b, c = (i + 1) % size, (i * 3 + 2) % size, (i * 7 + 1) % size
        yield f"data T{i} = L{i} Int | N{i} T{a} (List T{b}) | O{i} (Maybe T{c}) deriving (Eq, Show)"
        yield f"w{i} :: T{i} -> T{i}\nw{i} (L{i} x) = L{i} (x + 1)"
        yield f"w{i} (N{i} a b) = N{i} (w{a} a) (List.map w{b} b)\nw{i} (O{i} a) = O{i} (Maybe.map w{c} a)"
    yield f"main :: IO ()\nmain = do\n  let v = N0 (L1 ({UNKNOWN})) []\n  print (w0 v, v == L0 1)"


def continuations(size: int) -> Lines:
    yield "data Pattern = Letter Int" + "".join(f" | Then{i} Pattern Pattern" for i in range(size))
    yield "accepts :: Pattern -> Int -> (Int -> Bool) -> Bool\naccepts pattern at next = case pattern of"
    yield "  Letter c -> at == c && next (at + 1)"
    for i in range(size):
        yield f"  Then{i} a b -> accepts a at (\\middle -> accepts b (middle + {i}) next)"
    yield "main :: IO ()\nmain = do\n  var pattern = Letter 0"
    yield f"  for i in 0 ..< 1 + {UNKNOWN} do\n    pattern := case i of"
    yield from (f"      {i} -> Then{i} pattern (Letter 1)" for i in range(size))
    yield "      _ -> pattern\n  print (accepts pattern 0 (== 2))"


def refined_parameter(size: int) -> Lines:
    yield "f :: {k :: Int | k >= 0} -> Array Int -> Int\nf k xs = do\n  var t = 0"
    yield from (f"  if xs[{i}] > t then t += {i}" for i in range(size))
    yield f"  t\nmain :: IO ()\nmain = print (f 1 (Array.replicate ({size} + {UNKNOWN}) 1))"


def obligations(size: int) -> Lines:
    yield "at :: (xs :: Slice Int) -> {i :: Int | 0 <= i && i < Slice.length xs} -> Int\nat xs i = xs[i]"
    yield f"f :: {{xs :: Slice Int | Slice.length xs >= {size}}} -> Int\nf xs = do\n  var t = 0"
    yield from (f"  if at xs {i} > t then t += {i}" for i in range(size))
    yield f"  t\nmain :: IO ()\nmain = do\n  let xs = Array.replicate ({size} + {UNKNOWN}) 1"
    yield f"  let all = xs[0 ..< Array.length xs]\n  if Slice.length all >= {size} then print (f all)"


def record_fields(size: int) -> Lines:
    yield "record R where"
    yield from (f"  f{i} :: String" for i in range(size))
    yield "set :: R -> String -> String -> R\nset r k v = case k of"
    yield from (f'  "f{i}" -> r {{ f{i} = v }}' for i in range(size))
    yield "  _ -> r\nmain :: IO ()\nmain = do"
    yield "  var r = R { " + ", ".join(f'f{i} = "{i}"' for i in range(size)) + " }"
    yield "  for a in getArgs do\n    r := set r a a\n  putStrLn r.f1"


def setters(size: int) -> Lines:
    yield "record R where"
    yield from (f"  f{i} :: String" for i in range(size))
    yield from (f"set{i} :: R -> String -> R\nset{i} r v = r {{ f{i} = v }}" for i in range(size))
    yield "main :: IO ()\nmain = do"
    yield "  var r = R { " + ", ".join(f'f{i} = "{i}"' for i in range(size)) + " }\n  for a in getArgs do"
    yield from (f'    if a == "f{i}" then r := set{i} r a' for i in range(size))
    yield "  putStrLn r.f1"


def loop_variables(size: int) -> Lines:
    yield "main :: IO ()\nmain = do"
    yield from (f"  var v{i} = {i}" for i in range(size))
    yield f"  for i in 0 ..< 3 + {UNKNOWN} do"
    yield from (f"    if v{(i + 1) % size} > i then v{i} += i" for i in range(size))
    yield "  var total = 0"
    yield from (f"  total += v{i}" for i in range(size))
    yield "  print total"


def tries(size: int) -> Lines:
    yield 'g :: IO (Result IOError ())\ng = do\n  let a = try Stream.create "lines.txt"'
    yield from (f'  try Stream.write a "line {i}"' for i in range(size))
    yield "  Stream.close a\nmain :: IO ()\nmain = print g"


def instances(size: int) -> Lines:
    yield "signature Sized a where\n  size :: a -> Int"
    for i in range(size):
        yield f"data T{i} = T{i} Int\ninstance Sized T{i} where\n  size (T{i} n) = n + {i}"
    yield f"main :: IO ()\nmain = do\n  let n = {UNKNOWN}\n  var total = 0"
    yield from (f"  total += size (T{i} n)" for i in range(size))
    yield "  print total"


def regions(size: int) -> Lines:
    yield f"main :: IO ()\nmain = do\n  let n = {UNKNOWN}\n  var total = 0"
    for i in range(size):
        yield f"  region r{i} do\n    let xs = Array.replicate (n + 1) {i}\n    total += xs[n]"
    yield "  print total"


def static_zeros(size: int) -> Lines:
    yield f"static var pool :: Fixed {size} U8 = Fixed.replicate 0"
    yield f"main :: IO ()\nmain = do\n  pool[{UNKNOWN}] := 7\n  print (pool[0], pool[{size - 1}])"


@dataclass(frozen=True)
class Shape:
    lines: Callable[[int], Lines]
    counts: str  # What its size counts.
    size: int  # The larger of the two that are measured.

    def text(self, size: int) -> str:
        return "".join(f"{line}\n" for line in self.lines(size))


SHAPES = {
    shape.lines.__name__: shape
    for shape in (
        Shape(recursive_types, "mutually recursive types", 50),
        Shape(continuations, "continuations in a matcher", 50),
        Shape(refined_parameter, "branches beside a refined parameter", 300),
        Shape(obligations, "obligations under branches", 300),
        Shape(record_fields, "fields, each updated", 200),
        Shape(setters, "fields, each with a setter", 200),
        Shape(loop_variables, "variables in a loop", 400),
        Shape(tries, "`try`s beside an open stream", 2000),
        Shape(instances, "instances", 1000),
        Shape(regions, "regions", 500),
        Shape(static_zeros, "bytes of static zeros", 16 << 20),
    )
}

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]].text(int(sys.argv[2])), end="")
