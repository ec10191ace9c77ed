"""Makes random claims, true and false, and holds each one that the compiler accepts to what its function does."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from math import isclose
from random import Random
from typing import Any

from tools.case import MAIN, CaseError
from tools.logic.quantifiers import LOOPS, draw, formula, formula_like
from tools.programs import grammar
from tools.programs.generator import SUPPORT, Filling, Generator, Scope, Variable
from tools.programs.shrink import parts_of
from tools.runner import Sandbox

INPUTS = range(-3, 5)
TOO_DEEP = "deeper than its bound"
BROKEN = "fails for"
GUARDS = ["n <= #", "n < #", "n <= 0", "n == #", "n > 4 + # || n <= #", "n < # || n >= 8", "n / 4 == 0"]
STEPS = ["n - #", "n - 1", "n -% 1", "n / 2", "n / 3", "n / (# + 1)", "n >> #", "n % 8 - 1", "n / 4 + #", "n + #"]
# The statements that change a variable, each with its type.
CHANGES = [
    (form, type_) for form in grammar.STATEMENTS for type_ in re.findall(r"\^(\w+)", form) if type_ in grammar.TYPES
]
HELPERS = "#[noinline]\ntouch :: inout a -> ()\ntouch _ = ()\n\n"


@dataclass(frozen=True)
class Claim:
    name: str
    code: str  # Of the diagnostic that refuses it.
    text: str
    trial: str  # Statements that call it if `calls` is true.


def function_text(name: str, params: list[Variable], body: str) -> str:
    types = [("inout " if param.mutable else "") + grammar.TYPES[param.type] for param in params]
    head = " ".join([name, *(param.name for param in params)])
    return parts_of(f"{name} :: {' -> '.join([*types, 'Int'])}\n{head} = {body}\n\n").text()


def no_alloc_claim(generator: Generator, name: str) -> Claim:
    """Its arguments are made whether it is called or not, and those that it only reads have a second owner."""
    random = generator.random
    change, changed = random.choice(CHANGES)
    params = [generator.variable(type_, random.random() < 0.4) for type_ in (changed, random.choice(generator.types))]
    scope = Scope((Variable("n", "Int"), *params), "Int")
    copy = generator.variable(params[0].type, mutable=True)
    statements = generator.statements(scope.plus([copy]), random.randint(0, 1), "  ")[0]
    statements = random.choice([statements, Filling(generator, change, scope.plus([copy]), 0).text + "\n  "])
    body = f"do\n  var {copy.name} = {params[0].name}\n  {statements}{generator.expression('Int', scope, 1)}"
    text = function_text(
        name, list(scope.variables), random.choice([body, body, generator.expression("Int", scope, 2)])
    )

    lines = [f"var {p.name} = {generator.expression(p.type, Scope(scope.variables[:1]), 1)}" for p in params]
    lines += [f"touch &{p.name}" for p in params]
    lines += [f"if calls then total := total +% {name} n {' '.join('&' * p.mutable + p.name for p in params)}"]
    lines += [f"touch &{p.name}" for p in params if not p.mutable]
    trial = "\n  ".join([f"for n in {INPUTS.start} ..< {INPUTS.stop} do", *lines])
    return Claim(name, "no-alloc", f"#[no-alloc]\n{text}", parts_of(trial).text())


def recursion_claims(random: Random, stem: str) -> list[Claim]:
    """One recursion under several bounds. It is told how many frames it may take, and says if it takes more."""

    def some(forms: list[str]) -> str:
        return re.sub("#", lambda _: str(random.randrange(4)), random.choice(forms))

    type_, guard = random.choice(["U8", "U8", "I8", "Int"]), some(GUARDS)
    calls = " +% ".join(f"NAME (frames -% 1) ({some(STEPS)})" for _ in range(random.choice([1, 1, 2])))
    body = f'if frames == 0 then panic "{TOO_DEEP}" else if {guard} then 0 else 1 +% {calls}'
    claims = []
    for bound in ["n", *map(str, range(2, 10))]:
        name = f"{stem}_{bound}"
        text = f'#[recursion("bounded({bound})")]\nNAME :: Int -> {type_} -> Int\nNAME frames n = {body}\n\n'
        frames, most = ("max 0 (Int.from n) + 2", 16) if bound == "n" else (bound, 256)
        convert = "i - 9" if type_ == "Int" else f"{type_}.wrapFrom i"
        trial = f"for i in 0 ..< {most} do\n  let n = {convert}\n  total := total +% {name} ({frames}) n"
        claims.append(Claim(name, "recursion", text.replace("NAME", name), trial))
    return claims


def subject(generator: Generator, name: str) -> Claim:
    """A function that claims nothing yet, and prints its results."""
    scope = Scope((Variable("n", "Int"),), "Int")
    text = function_text(
        name, list(scope.variables), generator.expression("Int", scope, generator.random.randint(1, 3))
    )
    return Claim(name, "", text, f'for n in {INPUTS.start} ..< {INPUTS.stop} do\n  putStrLn "result \\{{{name} n}}"')


def refinements(random: Random, plain: Claim, results: list[int]) -> tuple[Claim, Claim]:
    """The tightest bound that the results keep on some of the inputs, and one that they just break."""
    first = random.randrange(len(results))
    seen = results[first : first + random.choice([1, 2, 8])]
    parameter = f"{{n :: Int | n >= {INPUTS[first]} && n < {INPUTS[first] + len(seen)}}}"
    operator, bound = random.choice([("<", max(seen)), (">", min(seen))])

    def refined(suffix: str, relation: str) -> Claim:
        text = plain.text.replace("Int -> Int", f"{parameter} -> {{r :: Int | r {relation} {bound}}}", 1)
        return Claim(plain.name + suffix, "refinement", text.replace(plain.name, plain.name + suffix), "")

    return refined("_kept", operator + "="), refined("_broken", operator)


def implication(random: Random, name: str) -> Claim:
    """That one quantifier follows from another that is much alike. Its trial runs both on every small input."""
    draws = draw(random)
    premise, conclusion = formula(draws), formula_like(random, draws)
    denial = random.choice(["", "not "])
    claim = f"{denial}{premise.claim} ==> {denial}{conclusion.claim}"
    text = f"proof {name} :: (xs :: Slice Int) -> (n :: Int) -> {claim}\n\n"
    trial = f"""\
for length in 0 ..< 4 do
  for digits in 0 ..< 3 ^ length do
    let xs = Array.freeze (Array.generate length (\\i -> digits / 3 ^ i % 3))
    for n in -1 ..< 5 do
      if {denial}{premise.code} && not ({denial}{conclusion.code}) then putStrLn "{BROKEN} \\{{xs}} \\{{n}}\""""
    return Claim(name, "proof-failed", text, trial)


def weighted_decision(random: Random, depth: int, decided: list[int]) -> tuple[str, dict[str, Fraction]]:
    """Decisions on `n`, each within the default of the one before, and the probability of each key."""
    keys = random.sample(range(8), random.randint(1, 3))
    weights = {key: random.choice([1, 3, 10, 290, 2000, 2**32 - 1]) for key in [*keys, -1]}
    total = sum(weight for key, weight in weights.items() if key not in decided)
    rest, within = weighted_decision(random, depth - 1, decided + keys) if depth else ("n", {})
    arms = [f"#[weight({weights[key]})] {key} -> {100 * depth + key}" for key in keys]
    chances = {str(key): Fraction(weights[key], total) for key in keys if key not in decided}
    chances |= {key: chance * Fraction(weights[-1], total) for key, chance in within.items()}
    return f"case n of {{ {'; '.join(arms)}; #[weight({weights[-1]})] _ -> {rest} }}", chances


def reported_chances(decisions: list[Any]) -> dict[str, float]:
    def chance(decision: int, alternative: int) -> float:
        above = decisions[decision]["under"]
        own: float = decisions[decision]["alternatives"][alternative]["probability"] or 0
        return own * (chance(above["decision"], above["alternative"]) if above else 1)

    return {
        key: chance(number, index)
        for number, decision in enumerate(decisions)
        for index, alternative in enumerate(decision["alternatives"])
        for key in alternative["matches"]
    }


def main_for(claims: list[Claim]) -> str:
    arms = [f'    ["{c.name}", _] -> do\n      ' + c.trial.replace("\n", "\n      ") + "\n" for c in claims]
    return f"""\
main :: IO ()
main = do
  let calls = List.get 1 getArgs == Just "1"
  var total = 0
  case getArgs of
{"".join(arms)}    _ -> ()
  if total == 987654321 then putStrLn "which keeps the calls"
"""


@dataclass(frozen=True)
class Court:
    """Where claims are judged. Its folder holds the program that was tried last."""

    sandbox: Sandbox
    tally: Counter[str]

    def cinch(self, source: str, command: str, *flags: str) -> str:
        (self.sandbox.folder / MAIN).write_text(source)
        outcome = self.sandbox.run(["cinch", command, MAIN, *flags], [])
        if outcome.status > (command == "check"):
            raise CaseError(f"`cinch {command}` exited with {outcome.status}\n{outcome.err[:1500]}")
        return outcome.out

    def accepted(self, claims: list[Claim]) -> list[Claim]:
        lines = [claim for claim in claims for _ in range(claim.text.count("\n"))]
        source = "".join(claim.text for claim in claims) + SUPPORT
        refused = set()
        for report in map(json.loads, self.cinch(source, "check", "--message-format=json").splitlines()):
            claim = lines[report["line"] - 1] if report["line"] <= len(lines) else None
            if report["severity"] != "error":
                continue
            if not claim or report["code"] != claim.code:
                raise CaseError(f"line {report['line']}: error[{report['code']}] {report['message']}")
            refused.add(claim)
        self.tally.update(f"{claim.code} {'refused' if claim in refused else 'accepted'}" for claim in claims)
        return [claim for claim in claims if claim not in refused]

    def try_no_alloc(self, claim: Claim) -> None:
        runs = [self.sandbox.run(["./main", claim.name, calls], []) for calls in "01"]
        counts = [re.findall(r"^(\d+) allocated", run.err, re.MULTILINE) for run in runs]
        if not any(run.status for run in runs) and (not counts[0] or counts[0] != counts[1]):
            raise CaseError(f"`{claim.name}` is accepted as no-alloc, but the ledger counts {counts}")

    def try_recursion(self, claim: Claim) -> None:
        if TOO_DEEP in self.sandbox.run(["./main", claim.name, "1"], []).err:
            raise CaseError(f"`{claim.name}` is accepted, but recurses {TOO_DEEP}")

    def try_implication(self, claim: Claim) -> None:
        outcome = self.sandbox.run(["./main", claim.name, "1"], [])
        if outcome.status or BROKEN in outcome.out:
            raise CaseError(f"`{claim.name}` is proved, but its trial says: {outcome.out[:200]}{outcome.err[:200]}")

    def try_refinements(self, random: Random, subjects: list[Claim]) -> None:
        outputs = [self.sandbox.run(["./main", plain.name, "1"], []).out for plain in subjects]
        results = [list(map(int, re.findall(r"^result (.*)", output, re.MULTILINE))) for output in outputs]
        pairs = [refinements(random, plain, seen) for plain, seen in zip(subjects, results, strict=True) if seen]
        for claim in self.accepted([claim for pair in pairs for claim in pair]):
            if claim.name.endswith("_broken"):
                raise CaseError(f"`{claim.name}` is proved, but fails when it is run")

    def try_weights(self, random: Random) -> None:
        text, exact = weighted_decision(random, 2, [])
        report = json.loads(self.cinch(f"pub decide :: Int -> Int\ndecide n = {text}\n", "weights", "--json"))
        found = reported_chances(report["functions"][0]["decisions"])
        # Weights that would pass 60 bits are scaled down.
        if not all(isclose(found.get(key, -1), chance, rel_tol=1e-6, abs_tol=1e-15) for key, chance in exact.items()):
            raise CaseError(f"the probabilities are {found}, not { ({key: float(p) for key, p in exact.items()}) }")
        self.tally["weighted decisions"] += 1


def check_claims(sandbox: Sandbox, seed: int) -> Counter[str]:
    """Counts the claims of each kind by their verdict."""
    court, generator = Court(sandbox, Counter()), Generator(seed, may_trap=False)
    random = generator.random
    claims = [no_alloc_claim(generator, f"quiet{number}") for number in range(12)]
    claims += recursion_claims(random, "deep")
    accepted = court.accepted(claims)
    # Apart, since assertions are not judged where a proof fails.
    accepted += court.accepted([implication(Random(seed * 4 + number), f"follows{number}") for number in range(4)])
    subjects = [subject(generator, f"subject{number}") for number in range(4)]
    source = "".join([*(claim.text for claim in accepted + subjects), HELPERS, main_for(accepted + subjects), SUPPORT])
    source += LOOPS
    court.cinch(source, "build", random.choice(["-O0", "-O0", "-O2"]), "--verify", "-o", "main")
    trials = {"no-alloc": court.try_no_alloc, "recursion": court.try_recursion, "proof-failed": court.try_implication}
    for claim in accepted:
        trials[claim.code](claim)
    court.try_refinements(random, subjects)
    court.try_weights(random)
    return court.tally
