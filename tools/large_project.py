"""Generates a project of 200 modules and 100,000 lines, in which `main` reaches every function."""

from pathlib import Path

MODULES = 200
GROUPS = 20  # Of 25 lines, in each module.

GROUP = """\
pub record Item{m}x{g} where
  count :: Int
  label :: String

total{g} :: List Item{m}x{g} -> Int
total{g} [] = {g}
total{g} (item : rest)
  | item.count > {m} = item.count + total{g} rest
  | otherwise = String.length item.label + total{g} rest

pub step{g} :: Int -> Int
step{g} n = do
  var items = []
  var sums = Array.replicate 4 0
  for i in 0 ..< n % 4 do
    items := Item{m}x{g} {{ count = i * {g}, label = "item \\{{i}}" }} : items
    sums[i] += total{g} items
  let larger = List.filter (\\item -> item.count > n) items
  let extra = case larger of
        [] -> {m}
        first : _ -> first.count
  if sums[0] > extra
    then (sums[1] + {callee} (n + 1)) % 1000
    else extra + sums[2]

"""


def module_text(m: int) -> str:
    """Each module imports the one before it, so the last depends on them all."""
    first_callee = f"Part{m - 1}.step{GROUPS - 1}" if m else "abs"
    groups = (GROUP.format(m=m, g=g, callee=f"step{g - 1}" if g else first_callee) for g in range(GROUPS))
    return (f"import Part{m - 1} as Part{m - 1}\n\n" if m else "") + "".join(groups)


def write_project(folder: Path, modules: int = MODULES) -> Path:
    """Returns the root module."""
    folder.mkdir(parents=True, exist_ok=True)
    for m in range(modules):
        (folder / f"Part{m}.cinch").write_text(module_text(m))
    last = f"Part{modules - 1}"
    main = f"main = print ({last}.step{GROUPS - 1} (3 + List.length Env.argumentBytes))"  # LLVM would fold a constant.
    (folder / "Main.cinch").write_text(f"import {last}\n\nmain :: IO ()\n{main}\n")
    return folder / "Main.cinch"
