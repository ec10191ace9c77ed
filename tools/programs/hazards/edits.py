"""Edits a project of several modules at random. After each edit, `cinch check` must say from its cache what it says
without one.

A project is a few strands. In each, a claim in one module rests on something in another, perhaps by way of a third.
"""

import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, parse_case
from tools.programs.keep import keep
from tools.runner import Sandbox, sandbox_for

HEADS = {"Base": "", "Middle": "import Base\n", "Top": "import Base\nimport Middle\n", "Main": "import Top\n"}
HEADS["Main"] += HEADS["Top"] + "\nmain :: IO ()\nmain = ()\n"
EDITS = 4
CODES = {
    *("no-alloc", "recursion", "stack", "refinement", "not-total", "proof-failed", "not-unique", "use-after-move"),
    *("move-from-borrow", "escaping-borrow", "overlapping-borrow", "deny-warnings", "non-exhaustive", "no-raw-ptr"),
}
CHOICE = re.compile(r"<<(.*?)>>", re.DOTALL)

# A strand is what `Base` has, and what a user of it has. `<<a¦b>>` is a choice that an edit may change, and at first
# it is `a`. `USED` is the name of `Base.used@`, or of what `Middle` puts in between.
NUMBERS = [
    "pub used@ :: Int -> Int\nused@ n = <<3¦4¦3000¦n¦if n > 0 then 2 else 1¦10 / n>>",
    "limit@ :: Int\nlimit@ = <<3¦2¦3000¦-1>>\n\npub used@ :: Int -> Int\nused@ _ = limit@",
    "inner@ :: Int -> Int\ninner@ n = <<2¦5000¦n>>\n\npub used@ :: Int -> Int\nused@ n = <<inner@ n¦1>>",
    "signature Size@ a where\n  size@ :: a -> Int\n\ninstance Size@ Int where\n  size@ n = <<3¦900¦n>>\n\n"
    "pub used@ :: Int -> Int\nused@ n = size@ n",
]
NUMBER_USERS = [
    'depth@ :: Int\ndepth@ = USED 1\n\n#[recursion("bounded(<<6¦7¦2>>)")]\nup@ :: Int -> Int\n'
    "up@ n = if n < 0 || n >= depth@ then 0 else 1 + up@ (n + 1)",
    "small@ :: Int -> {r :: Int | r < <<10¦4>>}\nsmall@ n = USED n",
    "#[total]\nentry@ :: Fixed 5 Int -> Int\nentry@ xs = xs[USED <<1¦0>>]",
    "proof below@ :: (n :: Int) -> USED n < <<10¦3>>",
]
WORKERS = [
    '<<#[stack("bounded(20)")] #[no-alloc]¦#[stack("bounded(20)")]¦#[no-alloc]>>\npub used@ :: Int -> Int\n'
    "used@ n = <<n .&. 7¦inner@ (U8.wrapFrom n)¦inner@ (U8.wrapFrom n) .&. 1¦List.length [n, n]>>\n\n"
    "inner@ :: U8 -> Int\ninner@ n = if n == 0 then 0 else 1 + inner@ (n / 2)"
]
WORKER_USERS = [
    '<<#[stack("constant")]¦#[stack("bounded(30)")]¦#[no-alloc]>>\nwork@ :: Int -> Int\nwork@ n = USED n',
    '<<#[no-alloc]¦#[stack("constant")]>>\nwork@ :: Int -> Int\nwork@ n = USED (USED n)',
]
OTHERS = [
    (
        "pub used@ :: a -> <<Maybe a\nused@ x = Just x¦Maybe a\nused@ _ = Nothing¦(a, a)\nused@ x = (x, x)>>",
        "unique record Token@ where\n  id :: Int\n\npass@ :: sink Token@ -> Int\n"
        "pass@ token = do\n  ignore (Base.used@ token)\n  <<0¦token.id>>",
    ),
    (
        "pub used@ :: (Int -> Int) -> Maybe (Int -> Int)\nused@ f = <<if f 0 > 0 then Nothing else Nothing¦Just f>>",
        "lend@ :: inout Int -> ()\nlend@ n = ignore (Base.used@ (\\k -> <<n + k¦k>>))",
    ),
    (
        "pub unique record Item@ where\n  n :: Int\n\ninstance Drop Item@ where\n"
        "  <<#[no-alloc]¦>>\n  release item = <<()¦assert (item.n > 5)¦print [item.n]>>\n\n"
        "#[total]\npub used@ :: Bool -> a -> a -> a\nused@ c x y = <<if c then x else y¦if c then y else x>>",
        "<<¦#[total]¦#[no-alloc]>>\npick@ :: Int -> Int\n"
        "pick@ n = (Base.used@ True (Base.Item@ { n = n }) (Base.Item@ { n = 1 })).n",
    ),
    (
        "pub signature Key@ a where\n  key@ :: a -> Int\n\n"
        "pub same@ :: Key@ a => a -> {r :: Int | r == 0}\nsame@ x = key@ x -% key@ x",
        "signature Run@ a where\n  run@ :: a -> Int\n\n"
        "instance Run@ <<Int where\n  run@ n = n¦(Int -> Int) where\n  run@ f = f 0¦Bool where\n  run@ _ = 0>>",
    ),
    (
        "pub used@ :: inout Slice Int -> Slice Int\nused@ xs = <<if Slice.length xs > 0 then [1] else []¦xs>>",
        "<<¦#[deny-warnings]>>\ncut@ :: inout Fixed 4 Int -> Int\ncut@ xs = Slice.length (Base.used@ &xs[0 ..< 1])",
    ),
    (
        "pub marker@ :: Int\nmarker@ = <<1¦2>>",
        "keep@ :: inout Slice Int -> Slice Int\nkeep@ xs = xs\n\n<<¦#[no-alloc]¦#[deny-warnings] #[no-alloc]>>\n"
        "cut@ :: inout Array Int -> Int\ncut@ xs = Slice.length (keep@ &xs[0 ..< 1]) +% Base.marker@",
    ),
    (
        "pub type Small@ = {n :: Int | 0 <= n && n < <<4¦3¦9>>}\n\npub data Light@ = Red@ | Green@<<¦ | Amber@>>",
        "#[total]\nat@ :: Fixed 4 Int -> Base.Small@ -> Int\nat@ xs i = xs[i]\n\n"
        "code@ :: Base.Light@ -> Int\ncode@ light = case light of { Base.Red@ -> 0; <<Base.Green@¦_>> -> 1 }",
    ),
    (
        "pub static var total@ :: Int = 0\n\npub unique record Step@ where\n  n :: Int\n\n"
        "instance Drop Step@ where\n  release step = <<()¦total@ := step.n¦print total@>>",
        "bump@ :: inout Int -> ()\nbump@ n = do\n  drop (Base.Step@ { n = 1 })\n  n += 1\n\n"
        "lend@ :: IO ()\nlend@ = <<bump@ &Base.total@¦()>>",
    ),
]
BETWEEN = [
    "pub via@ :: Int -> Int\nvia@ n = <<Base.used@ n¦Base.used@ 1¦1>>",
    "value@ :: Int\nvalue@ = Base.used@ <<1¦0>>\n\npub via@ :: Int -> Int\nvia@ _ = value@",
]

Strand = list[tuple[str, str]]  # Texts, each with its module.
Version = list[Strand]


def strand(random: Random, number: int) -> Strand:
    family, middle = random.random(), ""
    if family < 0.35:
        base, user = random.choice(NUMBERS), random.choice(NUMBER_USERS)
        middle = random.choice(["", "", *BETWEEN])
    elif family < 0.55:
        base, user = random.choice(WORKERS), random.choice(WORKER_USERS)
    else:
        base, user = random.choice(OTHERS)
    user = user.replace("USED", "Middle.via@" if middle else "Base.used@")
    texts = [("Base", base), ("Middle", middle), (random.choice(["Top", "Main"]), user)]
    return [(module, text.replace("@", f"_{number}")) for module, text in texts if text]


def edited(random: Random, version: Version) -> Version:
    """Puts another alternative first in one choice. What is used is edited more often than its user."""
    choices = [
        (number, part, match)
        for number, texts in enumerate(version)
        for part, (module, text) in enumerate(texts)
        for match in CHOICE.finditer(text)
        for _ in range(2 if module == "Base" else 1)
    ]
    number, part, match = random.choice(choices)
    first, *others = match[1].split("¦")
    random.shuffle(others)
    module, text = version[number][part]
    result = [list(texts) for texts in version]
    result[number][part] = module, f"{text[: match.start()]}<<{'¦'.join([*others, first])}>>{text[match.end() :]}"
    return result


def files_of(version: Version) -> dict[str, str]:
    files = dict(HEADS)
    for module, text in (part for texts in version for part in texts):
        files[module] += "\n" + CHOICE.sub(lambda match: match[1].partition("¦")[0], text) + "\n"
    return {f"{module}.cinch": text for module, text in files.items()}


@dataclass(frozen=True)
class Verdict:
    status: int
    reports: list[str]


def check(sandbox: Sandbox, version: Version) -> Verdict:
    for name, text in files_of(version).items():
        path = sandbox.folder / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
    outcome = sandbox.run(["cinch", "check", MAIN, "--message-format=json"], [])
    errors = [report for report in map(json.loads, outcome.out.splitlines()) if report["severity"] == "error"]
    if outcome.status != bool(errors):
        raise CaseError(f"the compiler failed: exit status {outcome.status}\n{outcome.err[-1000:]}")
    for error in errors:
        if error["code"] not in CODES:
            raise CaseError(f"refused for the wrong reason ({error['code']}): {error['file']}: {error['message']}")
    return Verdict(outcome.status, sorted(outcome.out.splitlines()))


def compare(warm: Sandbox, cold: Sandbox, version: Version) -> Verdict:
    shutil.rmtree(cold.folder / "_build", ignore_errors=True)
    cached, fresh = check(warm, version), check(cold, version)
    if cached != fresh:
        reports = [json.loads(line) for line in sorted(set(cached.reports) ^ set(fresh.reports))]
        only = "".join(f"\n{r['file']}:{r['line']}: {r['severity']}[{r['code']}] {r['message']}" for r in reports)
        raise CaseError(f"a stale verdict: the status is {cached.status} warm and {fresh.status} cold. One says:{only}")
    return fresh


def fails(cinch: Path, versions: list[Version]) -> bool:
    with sandbox_for(parse_case(""), cinch) as warm, sandbox_for(parse_case(""), cinch) as cold:
        try:
            for version in versions[:-1]:
                check(warm, version)
            compare(warm, cold, versions[-1])
        except CaseError:
            return True
    return False


def shrunk(cinch: Path, versions: list[Version]) -> list[Version]:
    for number in reversed(range(len(versions[0]))):
        fewer = [version[:number] + version[number + 1 :] for version in versions]
        versions = fewer if fails(cinch, fewer) else versions
    for number in reversed(range(len(versions) - 1)):
        fewer = versions[:number] + versions[number + 1 :]
        versions = fewer if fails(cinch, fewer) else versions
    return versions


def check_edits(cinch: Path, seed: int, shrinks: bool = False) -> Counter[str]:
    """Counts the edits by their verdict, and keeps each version of a project that fails."""
    random, tally = Random(f"edits {seed}"), Counter[str]()
    # A proof or a static has much more judged again, which would hide the others, so the strands are few.
    sound = [strand(random, number) for number in range(random.choice([1, 2, 2, 3]))]
    versions = [sound]
    with sandbox_for(parse_case(""), cinch) as warm, sandbox_for(parse_case(""), cinch) as cold:
        try:
            check(warm, sound)
            for _ in range(EDITS):
                versions.append(edited(random, sound))
                verdict = compare(warm, cold, versions[-1])
                tally[f"edits {'refused' if verdict.status else 'accepted'}"] += 1
                if verdict.reports:
                    # Warnings are replayed from the cache, and an error must not be forgotten.
                    versions.append(versions[-1])
                    if check(warm, versions[-1]) != verdict:
                        raise CaseError("a stale verdict: a second check of the same files says something else")
                if not verdict.status:
                    sound = versions[-1]
        except CaseError as error:
            versions = shrunk(cinch, versions) if shrinks else versions
            files = {f"{n}/{name}": text for n, v in enumerate(versions) for name, text in files_of(v).items()}
            raise keep(files, f"edits-{seed}", f"{error}\nCheck each version in turn, in one folder.") from None
    return tally
