"""Evaluates random expressions, and then asks the prover about each outcome.

It must never prove that the outcome is another, in either encoding of integers; and with both, it must prove the
outcome itself, unless its budget runs out. A quantifier is run as a loop, and need not be decided.
"""

import json
import os
import random
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.build import compiler
from tools.case import CaseError
from tools.common import JOBS
from tools.logic.expressions import FLOAT, INTEGERS, Expression, Parameter
from tools.logic.quantifiers import LOOPS, draw, formula

BATCH = 25
QUANTIFIERS = 8
DEPTH = 2
TRAPPED = 70
SUPPORT = Path(__file__).with_name("support.cinch")
SPECIAL_FLOATS = {"NaN": "F32.nan", "Infinity": "F32.infinity", "-Infinity": "-F32.infinity"}


@dataclass(frozen=True)
class Sample:
    name: str
    kind: str
    body: str
    parameters: list[Parameter]

    def call(self) -> str:
        return " ".join([self.name, "()", *(parameter.name for parameter in self.parameters)])

    def definition(self) -> str:
        kinds = " -> ".join(["()", *(parameter.kind for parameter in self.parameters), self.kind])
        return f"{self.name} :: {kinds}\n{self.call()} = {self.body}"

    def printing(self) -> str:
        return f"print ({' '.join([self.name, '()', *(parameter.value for parameter in self.parameters)])})"

    def head(self) -> str:
        binders = "".join(f"{{{it.name} :: {it.kind} | {it.pin}}} -> " for it in self.parameters)
        return f"proof {self.name}Claim :: {binders}"

    def claim(self, relation: str, outcome: str) -> str:
        return f"{self.head()}{self.call()} {relation} {outcome}"


def make_sample(dice: random.Random, number: int) -> Sample:
    kind = dice.choice([*INTEGERS, FLOAT])
    expression = Expression(dice)
    return Sample(f"sample{number}", kind, expression.of(kind, DEPTH), expression.parameters)


def run_on(cinch: Path, lines: list[str], *command: str, **variables: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory(prefix="cinch-logic-") as folder:
        Path(folder, "Main.cinch").write_text("\n".join([*lines, SUPPORT.read_text(), LOOPS]))
        words = [str(cinch), *command, "Main.cinch"]
        return subprocess.run(
            words, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False
        )


def evaluate(cinch: Path, samples: list[Sample]) -> list[str]:
    """Each outcome, as an expression."""
    outcomes: list[str] = []
    while rest := samples[len(outcomes) :]:
        lines = ["main = do", *(f"  {it.printing()}" for it in rest), *(it.definition() for it in rest)]
        result = run_on(cinch, lines, "run", "--eval")
        if result.returncode not in (0, TRAPPED):
            raise CaseError(result.stderr[:3000])
        outcomes += [f"({SPECIAL_FLOATS.get(line, line)})" for line in result.stdout.splitlines()]
        outcomes += ['panic "trap"'] * (result.returncode == TRAPPED)
    return outcomes


def refusals(cinch: Path, samples: list[Sample], claims: list[str], **variables: str) -> dict[int, str]:
    """By the number of the claim, the diagnostic as JSON."""
    lines = [*claims, *(it.definition() for it in samples)]
    result = run_on(cinch, lines, "check", "--message-format=json", **variables)
    found = [it for it in map(json.loads, result.stdout.splitlines()) if it["severity"] != "note"]
    if result.returncode not in (0, 1) or any(it["code"] != "proof-failed" for it in found):
        raise CaseError((result.stdout + result.stderr)[:3000])
    return {it["line"] - 1: json.dumps(it) for it in found}


def check_quantifiers(cinch: Path, dice: random.Random) -> int:
    """Returns how many true claims are not proved."""
    samples, true, false = [], [], []
    for number in range(QUANTIFIERS):
        items, n = [dice.randint(0, 2) for _ in range(dice.randint(0, 3))], dice.randint(-1, 4)
        pins = [f"Slice.length xs == {len(items)}", *(f"xs[{i}] == {item}" for i, item in enumerate(items))]
        parameters = [
            Parameter("xs", "Slice Int", f"(Slice.fromList {items})", " && ".join(pins)),
            Parameter("n", "Int", f"({n})", f"n == ({n})"),
        ]
        made = formula(draw(dice))
        samples.append(Sample(f"sample{number}", "Bool", made.code, parameters))
        true.append(made.claim)
    for number, outcome in enumerate(evaluate(cinch, samples)):
        head, claim = samples[number].head(), true[number]
        pair = [f"{head}{claim}", f"{head}not {claim}"]
        true[number] = pair.pop(outcome == "(False)")
        false += pair
    for number in set(range(QUANTIFIERS)) - refusals(cinch, [], false).keys():
        raise CaseError(f"this false claim is proved\n{false[number]}")
    unproved = refusals(cinch, [], true)
    for number, diagnostic in unproved.items():
        if "it fails for" in diagnostic:
            raise CaseError(f"this true claim is called false\n{true[number]}\n{diagnostic}")
    return len(unproved)


def check_batch(cinch: Path, seed: int) -> int:
    """Returns on how many true claims the solver gave up."""
    dice = random.Random(seed)
    samples = [make_sample(dice, number) for number in range(BATCH)]
    outcomes = evaluate(cinch, samples)
    true = [it.claim("==", outcome) for it, outcome in zip(samples, outcomes, strict=True)]
    false = [it.claim("/=", outcome) for it, outcome in zip(samples, outcomes, strict=True)]
    for encoding in ["integers", "bits"]:
        for number in set(range(BATCH)) - refusals(cinch, samples, false, CINCH_ENCODING=encoding).keys():
            raise CaseError(
                f"as {encoding}, this false claim is proved\n{samples[number].definition()}\n{false[number]}"
            )
    unproved = refusals(cinch, samples, true)
    for number, diagnostic in unproved.items():
        if "within its budget" not in diagnostic:
            raise CaseError(f"this true claim is refused\n{samples[number].definition()}\n{true[number]}\n{diagnostic}")
    return len(unproved)


def check_logic(cinch: Path, seed: int) -> None:
    if check_batch(cinch, seed) > BATCH // 5:
        raise CaseError("the solver gave up on too many claims for the test to say much")
    if check_quantifiers(cinch, random.Random(seed)) > QUANTIFIERS // 2:
        raise CaseError("too few quantifiers are decided for the test to say much")


def fuzz_logic(count: int, seed: int) -> int:
    cinch = compiler()

    def attempt(batch_seed: int) -> int | None:
        try:
            return check_batch(cinch, batch_seed) + check_quantifiers(cinch, random.Random(batch_seed))
        except CaseError as error:
            print(f"FAIL --seed {batch_seed}: {error}", flush=True)
            return None

    with ThreadPoolExecutor(JOBS) as pool:
        results = list(pool.map(attempt, range(seed, seed + -(-count // BATCH))))
    failures, undecided = results.count(None), sum(filter(None, results))
    total = len(results) * (BATCH + QUANTIFIERS)
    print(f"{total} expressions, {undecided} undecided: {failures or 'no'} batches with a mismatch")
    return 1 if failures else 0
