"""Programs of many modules, whose random functions call each feature in features/, and are called back from them."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

from tools.case import MAIN, CaseError, parse_case
from tools.programs import grammar
from tools.programs.check import check_generated, expect_success, files_of, target_for
from tools.programs.generator import MAIN as MAIN_TEXT
from tools.programs.generator import Filling, Generator, Scope, Size, Variable, in_modules
from tools.programs.keep import keep
from tools.programs.shrink import Part, marked, parts_of
from tools.programs.template import Feature, Filled, features, version
from tools.runner import Sandbox, sandbox_for

VARIABLES = {"n": "Int", "k": "Int", "xs": "List", "text": "Text", "tree": "Tree"}
FEATURES = [3, 3, 4, 4, 5, 99]  # How many of them a program has.
FUNCTIONS = 2
ROUNDS = 2
EXPLAINED_SITES = 3


class Mixer(Generator):
    def __init__(self, seed: int) -> None:
        super().__init__(seed, may_trap=False)
        self.size = Size(FUNCTIONS, 2, 1)
        self.call_share = 0.6
        self.modules: dict[str, str] = {}
        self.forms: list[tuple[str, str]] = []

    def hole(self, inside: str) -> str:
        type_, *names = inside[1:].split()
        self.calls_left = 1
        # Some forms bind names such as `k` and `xs` for themselves.
        aliases = [self.variable(VARIABLES[name]) for name in names]
        bindings = "; ".join(f"{alias.name} = {name}" for alias, name in zip(aliases, names, strict=True))
        value = self.expression(type_, Scope(tuple(aliases), has_io=inside[0] == "!"), self.random.randint(1, 2))
        return f"(let {{ {bindings} }} in {value})"

    def add(self, feature: Feature, twin: int | None = None) -> str:
        """Its holes may call the features before it. Gives the code that refuses a twin."""
        filled = Filled(feature, self.random, self.hole, twin)
        self.modules[feature.name] = filled.text
        self.forms += filled.forms
        for type_, form in filled.forms:
            self.calls[type_].append(form)
        return filled.code

    def use(self, type_: str, form: str) -> str:
        self.calls_left = 1
        value = Filling(self, form, Scope((Variable("n", "Int"),), has_io=True), 2).text
        return marked(f"print {grammar.OBSERVERS.get(type_, '{}').format(value)}\n    ", "")

    def whole(self) -> Part:
        """Each trial calls the random functions, and every form of the features."""
        functions = [self.function(f"f{number}") for number in range(self.size.functions)]
        self.calls = {type_: [form for of, form in self.forms if of == type_] for type_ in self.calls}
        trials = [f"do\n      {trial}()\n    " for _, trial in functions] + [self.use(*form) for form in self.forms]
        main = MAIN_TEXT.format(trials=ROUNDS, functions=1, result="()") + "".join(trials) + "()\n"
        return parts_of(in_modules([text for text, _ in functions], main, self.modules))

    def mixture(self, target: str) -> Part:
        possible = [feature for feature in features() if feature.runs_on(target)]
        for feature in self.random.sample(possible, min(self.random.choice(FEATURES), len(possible))):
            self.add(feature)
        return self.whole()


def check_mixed(cinch: Path, seed: int, shrinks: bool = False) -> Counter[str]:
    return check_generated(cinch, Mixer(seed).mixture(target_for(seed)), "mixed", seed, shrinks)


def check_twins(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """One feature breaks one rule, which is all that may be reported."""
    mixer = Mixer(seed)
    mixer.size = replace(mixer.size, functions=0)
    feature, twin = mixer.random.choice([(feature, twin) for feature in features() for twin in range(feature.twins())])
    code = mixer.add(feature, twin)
    source = version(mixer.whole().text(), "native")
    with sandbox_for(parse_case(source), cinch) as sandbox:
        try:
            outcome = sandbox.run(["cinch", "check", MAIN], [])
            if outcome.status != 1 or set(re.findall(r"(?m)^error\[([\w-]+)\]", outcome.err)) != {code}:
                errors = re.findall(r"(?m)^error.*\n.*", outcome.err)
                raise CaseError(
                    "\n".join([f"twin {twin} of {feature.name} must be refused for `{code}` alone", *errors])
                )
        except CaseError as error:
            raise keep(files_of(source), f"twins-{seed}", str(error)) from None
    return Counter([f"twins refused: {code}"])


def explain_sites(sandbox: Sandbox, random: Random) -> Counter[str]:
    listing = sandbox.run(["cinch", "aif", MAIN, "--json"], [])
    expect_success(listing)
    sites = json.loads(listing.out)["sites"]
    placements = sorted({site["placement"] for site in sites})
    tally = Counter[str]()
    for placement in random.sample(placements, min(EXPLAINED_SITES, len(placements))):
        site = random.choice([site for site in sites if site["placement"] == placement])
        reason = sandbox.run(["cinch", "aif", MAIN, f"--why={site['id']}"], [])
        expect_success(reason)
        if f" is {site['tier']} ({placement})" not in reason.out:
            raise CaseError(f"site {site['id']} is listed as {site['tier']} ({placement}), but\n{reason.out[:500]}")
        tally[f"tiers explained: {site['tier']}"] += 1
    return tally


def check_tiers(cinch: Path, seed: int, _shrinks: bool = False) -> Counter[str]:
    """`cinch aif --why` must explain the tier that the report lists."""
    mixer = Mixer(seed)
    for feature in mixer.random.sample(features(), 2):
        mixer.add(feature)
    source = version(mixer.whole().text(), "native")
    with sandbox_for(parse_case(source), cinch) as sandbox:
        try:
            return explain_sites(sandbox, mixer.random)
        except CaseError as error:
            raise keep(files_of(source), f"tiers-{seed}", str(error)) from None
