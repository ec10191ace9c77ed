"""Rewrite rules over the methods of a signature, at instances whose methods trap, never end, or call the generic
function in which the rule fires. The generator works out what the source means, and no rule may change that."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from tools.programs.hazards.scenario import TRAP, Scenario, entry, hint

PROOFS = frozenset({"proof-failed", "bad-rewrite", "bad-proof"})
ENDLESS = "endless"
Outcome = int | str  # A number, `TRAP` or `ENDLESS`.


@dataclass(frozen=True)
class Method:
    text: str
    meaning: Callable[[int], Outcome]


def total_method(random: Random) -> Method:
    k = random.randint(1, 5)
    return random.choice(
        [
            Method(f"n +% {k}", lambda n: n + k),
            Method(f"n *% {k}", lambda n: n * k),
            Method(f"if n == 1 then {k} else n", lambda n: k if n == 1 else n),
        ]
    )


def trapping_method(random: Random, at: int) -> Method:
    text = random.choice([f'if n == {at} then panic "no" else n', f"n +% 0 * (1 / (n -% {at}))"])
    return Method(text, lambda n: TRAP if n == at else n)


def endless_method(random: Random, at: int) -> Method:
    text = random.choice([f"if n == {at} then spin@ n else n", f"spin@ (if n == {at} then 0 else -1) +% n"])
    return Method(text, lambda n: ENDLESS if n == at else n)


def combined(outcomes: list[Outcome]) -> Outcome:
    stop = next((outcome for outcome in outcomes if isinstance(outcome, str)), None)
    return stop or sum(outcome for outcome in outcomes if isinstance(outcome, int))


def generic(random: Random, name: str, body: str) -> str:
    return f"{hint(random)}{name} :: Sig@ a => a -> Int\n{name} x = {body}"


def rule(match: str, replace: str, justify: str) -> str:
    head = "rewrite rule@ forall a (x :: a). Sig@ a => where"
    return f"{head}\n  match {match} x\n  replace {replace} x\n  justify {justify}"


def instance(methods: dict[str, str], law: str = "") -> list[str]:
    types = "".join(f"\n  {name} :: a -> Int" for name in methods)
    bodies = "".join(f"\n  {name} (Key@ n) = {text}" for name, text in methods.items())
    return ["data Key@ = Key@ Int", f"signature Sig@ a where{types}{law}", f"instance Sig@ Key@ where{bodies}"]


def calls(random: Random, name: str, meaning: Callable[[int], Outcome]) -> tuple[list[str], tuple[str, ...]]:
    """Calls up to the first trap, and what they print. None is made that would not end."""
    statements, printed = [], []
    for n in random.sample(range(3), 3):
        if meaning(n) != ENDLESS and TRAP not in printed:
            statements.append(f"print ({name} (Key@ ({random.choice(['zero + ', 'zero + ', ''])}{n})))")
            printed.append(str(meaning(n)))
    return statements, tuple(printed)


def reordering(random: Random) -> Scenario:
    """The replacement calls the methods in another order, and perhaps calls one more, or one fewer."""
    at, is_total = random.randrange(3), random.random() < 0.55
    makers = [total_method(random), trapping_method(random, at), endless_method(random, at)]
    chosen = [total_method(random) for _ in makers] if is_total else random.sample(makers, 3)
    methods = {f"method{n}@": method for n, method in enumerate(chosen)}
    order = random.sample(list(methods), random.randint(2, 3))
    other = [f"{name} x" for name in random.sample(order, len(order))]
    if random.random() < 0.2:
        other.insert(random.randrange(len(other)), f"0 *% {random.choice(list(methods))} x")
    is_same = other == [f"{name} x" for name in order]
    statements, printed = calls(
        random, random.choice(["before@", "outer@"]), lambda n: combined([methods[name].meaning(n) for name in order])
    )
    declarations = [
        "spin@ :: Int -> Int\nspin@ n = if n < 0 then 0 else spin@ n",
        *instance({name: method.text for name, method in methods.items()}),
        generic(random, "before@", " +% ".join(f"{name} x" for name in order)),
        generic(random, "after@", " +% ".join(other)),
        generic(random, "outer@", "before@ x"),
        rule("before@", "after@", "auto"),
        entry(statements),
    ]
    about = "A rule that reorders the calls of methods."
    return Scenario(about, "\n\n".join(declarations), frozenset() if is_same else PROOFS, expected=printed)


def by_law(random: Random) -> Scenario:
    """A law says that two methods agree, and the second may be defined by way of the first."""
    method = total_method(random) if random.random() < 0.85 else trapping_method(random, random.randrange(3))
    chain = ["raw@", *(f"level{n}@" for n in range(random.randint(1, 3)))]
    way = random.choice(["copy", "copy", "chain", "chain", "other"])
    second = {"copy": method.text, "chain": f"{random.choice(chain)} (Key@ n)", "other": total_method(random).text}[way]
    statements, printed = calls(random, random.choice(chain), method.meaning)
    declarations = [
        *instance({"raw@": method.text, "size@": second}, "\n  proof agrees@ :: (x :: a) -> raw@ x == size@ x"),
        *(generic(random, name, f"{chain[n]} x") for n, name in enumerate(chain[1:])),
        rule("raw@", "size@", "agrees@ x"),
        entry(statements),
    ]
    codes = frozenset() if way == "copy" else PROOFS
    return Scenario("A rule that rests on a law.", "\n\n".join(declarations), codes, expected=printed)


def rule_at_instance(random: Random) -> Scenario:
    return random.choice([reordering, by_law])(random)
