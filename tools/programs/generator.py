"""Makes a well-typed, terminating program from a seed, by filling in the forms of the grammar."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from tools.programs import grammar
from tools.programs.shrink import Part, marked, parts_of

TOKEN = re.compile(r"(?:&\^|[?~^%])[A-Z]\w+|#(?!\[)|[@$;¬\n]|->|<>|\bin\b(?! \d|.* do\n)|\.\.\.")
LAMBDA = re.compile(r"\\[^{]")
NEEDED_VARIABLE = re.compile(r"([\^%])([A-Z]\w+)")
CHANGE_OF_PART = re.compile(r"(?:^(?=\^\w+[.[])|&)\^(?!Some)(\w+)")
SUPPORT = (Path(__file__).parent / "support.cinch").read_text()
ROUNDS = 4
# Each byte of SKIPPED skips one trial, so that a run can go on where the one before it trapped.
MAIN = """\
main :: IO {result}
main = do
  for trial in Maybe.withDefault 0 (Maybe.map Slice.length (Env.getBytes "SKIPPED")) ..< {trials} do
    putStrLn "trial"
    let n = trial / {functions}
    """
# The result of `main`, and its last lines.
ENDINGS = [
    *[("()", "()\n")] * 4,
    ("(Result Shape ())", "()\n  Ok ()\n"),
    ("(Result Shape ())", "()\n  Err (shapeOf 1)\n"),
]


@dataclass(frozen=True)
class Size:
    functions: int
    body: int  # How deep forms nest in a function,
    arguments: int  # and in the arguments that `main` gives it.


# The optimiser's time grows with a program, and most faults need only a few forms to meet.
SIZES = [*[Size(1, 2, 1)] * 16, *[Size(1, 3, 1)] * 2, Size(2, 2, 1), Size(2, 3, 2), Size(6, 3, 1)]
MODULAR_SHARE = 0.25


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    mutable: bool = False


@dataclass(frozen=True)
class Scope:
    """What the code at some place may use."""

    variables: tuple[Variable, ...] = ()
    returned: str = ""  # Empty where there is no function to leave.
    has_io: bool = False
    in_loop: bool = False

    def plus(self, variables: list[Variable]) -> "Scope":
        return replace(self, variables=(*self.variables, *variables))

    def without(self, variables: list[Variable]) -> "Scope":
        return replace(self, variables=tuple(variable for variable in self.variables if variable not in variables))

    def in_lambda(self) -> "Scope":
        return Scope(tuple(v for v in self.variables if not v.mutable and v.type not in grammar.MOVE_ONLY))

    def candidates(self, sigil: str, type_: str) -> list[Variable]:
        return [
            variable for variable in self.variables if variable.type == type_ and (variable.mutable or sigil == "%")
        ]

    def admits(self, form: str) -> bool:
        return (
            all(self.candidates(sigil, type_) for sigil, type_ in NEEDED_VARIABLE.findall(form))
            and (self.has_io or not form.startswith("!"))
            and (self.in_loop or not re.search("break|continue", form))
            and (bool(self.returned) or "Returned" not in form)
            and (self.returned == "Outcome" or "(try " not in form)
        )


class Filling:
    """One use of a form."""

    def __init__(self, generator: "Generator", form: str, outer: Scope, depth: int, margin: str = "") -> None:
        self.generator, self.random = generator, generator.random
        self.form, self.outer, self.depth, self.margin = form.removeprefix("!"), outer, depth, margin
        self.base = outer.in_lambda() if LAMBDA.search(form) else outer
        self.is_reckless = generator.takes_risk()
        if self.is_reckless:
            self.base = replace(self.base, variables=outer.variables)
        self.pending: list[Variable] = []
        self.visible: list[Variable] = []
        self.bound: list[Variable] = []
        self.lent = [self.random.choice(outer.candidates("^", type_)) for type_ in re.findall(r"&\^(\w+)", form)]
        self.chosen: dict[str, str] = {}
        self.weighted = self.random.random() < 0.4
        self.text = TOKEN.sub(lambda match: self.expand(match[0]), self.form)

    def changed(self) -> Variable | None:
        """The variable of which it changes a part, if that can be copied and shown."""
        part = CHANGE_OF_PART.search(self.form)
        if not part or part[1] in [*grammar.MOVE_ONLY, *grammar.OBSERVERS]:
            return None
        return self.lent[0] if self.lent else Variable(self.chosen[f"^{part[1]}"], part[1])

    def scope(self) -> Scope:
        """No other argument may overlap a place that the form lends."""
        return self.base.without([] if self.is_reckless else self.lent).plus(self.visible)

    def expand(self, token: str) -> str:
        if token.startswith("&^"):
            return "&" + self.lent[0].name
        if token[0] == "?":
            return self.generator.expression(
                token[1:].replace("Returned", self.outer.returned), self.scope(), self.depth - 1
            )
        if token[0] == "~":
            self.bound.append(self.generator.variable(token[1:], self.form.startswith("var")))
            self.pending.append(self.bound[-1])
            return self.bound[-1].name
        if token[0] in "^%":
            return self.existing(token)
        if token == "<>":
            return self.random.choice(grammar.COMPARISONS)
        if token == "...":
            return self.block()
        if token == "@":
            return marked(f"#[weight({self.random.choice(grammar.WEIGHTS)})] ", "") if self.weighted else ""
        if token in "$#":
            return self.bound[0].name if token == "$" else str(self.random.randrange(4))
        return self.punctuation(token)

    def existing(self, token: str) -> str:
        """Within one form it is mostly the same variable, so that a test guards a use."""
        if token not in self.chosen or self.random.random() < 0.15:
            self.chosen[token] = self.random.choice(self.outer.candidates(token[0], token[1:])).name
        return self.chosen[token]

    def punctuation(self, token: str) -> str:
        if token in ";¬":
            self.visible = []
            return token.strip("¬")
        self.visible += self.pending
        self.pending = []
        return token + self.margin if token == "\n" else token

    def block(self) -> str:
        inner = self.margin + ("    " if self.form.startswith("case") else "  ")
        scope = replace(self.scope(), in_loop=self.base.in_loop or self.form.startswith(("for", "var fuel")))
        return "  " + self.generator.statements(scope, self.depth - 1, inner)[0] + "()"


def in_modules(functions: list[str], main: str, others: dict[str, str]) -> str:
    """Each function has a module after the `others`. It sees those before it, and the support by a re-export."""
    declaration = r"(?m)^(?=(?:unique )?(?:data|record|signature) ([A-Z]\w*)|(\w+) ::)"
    names = ", ".join(type_ or value for type_, value in re.findall(declaration, SUPPORT))
    parts = {f"Part{k}": text.replace(f"f{k} ::", f"pub f{k} ::") for k, text in enumerate(functions)}
    files, imports = {}, f"import Kit ({names})\n"
    for name, text in (others | parts).items():
        files[name] = imports + text
        imports += f"import {name}\n"
    files |= {"Kit": f"pub import Support ({names})\n", "Support": re.sub(declaration, "pub ", SUPPORT)}
    return imports + main + "".join(f"-- file: {name}.cinch\n{text}" for name, text in files.items())


class Generator:
    def __init__(self, seed: int, may_trap: bool = True, is_reckless: bool = False) -> None:
        """A reckless one forgets the rules of ownership here and there."""
        self.is_reckless = is_reckless
        self.random = Random(seed)
        self.size = self.random.choice(SIZES)
        self.names = 0
        self.calls: dict[str, list[str]] = {name: [] for name in grammar.TYPES}  # Forms, by their result.
        self.calls_left = 0
        self.call_share = 0.3
        self.may_trap = self.random.random() < 0.3 and may_trap
        # A program dwells on a few types, so that its values meet one another.
        others = self.random.sample(list(grammar.TYPES), 5)
        self.types = [*grammar.NUMERIC_TYPES, others[0]] if self.may_trap else ["Int", *others]
        self.types += ["Array", "Slice"] * is_reckless

    def takes_risk(self) -> bool:
        return self.is_reckless and self.random.random() < 0.3

    def variable(self, type_: str, mutable: bool = False) -> Variable:
        self.names += 1
        return Variable(f"v{self.names}", type_, mutable)

    def some_form(self, forms: list[str], it: str, scope: Scope) -> str | None:
        for _ in range(50 if forms else 0):
            form = re.sub(r"\bIt\b", it, self.random.choice(forms)).replace("Some", self.random.choice(self.types))
            if scope.admits(form):
                return form
        return None

    def forms_for(self, type_: str, scope: Scope, depth: int) -> list[str]:
        if depth <= 0 or self.random.random() < 0.15:
            names = [variable.name for variable in scope.candidates("%", type_)]
            if names and self.random.random() < 0.85:
                return names[-4:]
            return grammar.LEAVES[type_] + grammar.VARYING_LEAVES.get(type_, []) * 4
        if self.calls[type_] and self.calls_left > 0 and self.random.random() < self.call_share:
            self.calls_left -= 1
            return self.calls[type_]
        if self.may_trap and type_ in grammar.TRAPPING_FORMS and self.random.random() < 0.5:
            return grammar.TRAPPING_FORMS[type_]
        return self.random.choice([grammar.FORMS[type_], grammar.FORMS_OF_ANY_TYPE])

    def expression(self, type_: str, scope: Scope, depth: int) -> str:
        form = self.some_form(self.forms_for(type_, scope, depth), type_, scope) or grammar.LEAVES[type_][0]
        simple = grammar.LEAVES[type_][0].replace("?Stock", grammar.LEAVES["Stock"][0]).replace("#", "1")
        return marked(Filling(self, form, scope, depth).text, simple)

    def witnessed(self, statement: Filling, margin: str) -> str:
        """Often gives what the statement changes a second owner, and shows both afterwards."""
        changed = statement.changed()
        if not changed or self.random.random() < 0.5:
            return statement.text
        witness = self.variable(changed.type).name
        lines = [f"let {witness} = {changed.name}", statement.text, f"note {witness}", f"note {changed.name}"]
        return f"\n{margin}".join(lines)

    def statements(self, scope: Scope, depth: int, margin: str) -> tuple[str, Scope]:
        """Each ends with a new line and the margin. The scope is the one after them."""
        forms = grammar.STATEMENTS + grammar.TRAPPING_STATEMENTS * (4 if self.may_trap else 0)
        if self.is_reckless:
            forms += [*grammar.RECKLESS_STATEMENTS, *(form for form in forms if "~Guard" in form)] * 6
        forms = [form for form in forms if depth > 1 or "..." not in form]
        text = ""
        for _ in range(self.random.randint(1, 2 * depth + 1)):
            changes = [form for form in forms if CHANGE_OF_PART.search(form) and scope.admits(form)]
            form = self.some_form(changes if changes and self.random.random() < 0.3 else forms, "", scope) or "()"
            filling = Filling(self, form, scope, depth, margin)
            text += marked(f"{self.witnessed(filling, margin)}\n{margin}", "")
            if filling.form.startswith(("let ~", "var ~")):
                scope = scope.plus(filling.bound)
        return text, scope

    def recursion(self, name: str, scope: Scope) -> str:
        fuel, *others = scope.variables
        arguments = [f"&{other.name}" if other.mutable else self.argument(other, scope) for other in others]
        again = f"{name} ({fuel.name} % 4 - 1) {' '.join(arguments)}"
        after = self.expression(scope.returned, scope.plus([Variable("again", scope.returned)]), 2)
        steps = [again, f"let again = {again} in {after}"]
        steps += [step.replace("AGAIN", again) for step in grammar.RECURSIONS.get(scope.returned, [])]
        return f"if {fuel.name} <= 0 then {self.expression(scope.returned, scope, 1)} else {self.random.choice(steps)}"

    def argument(self, param: Variable, scope: Scope) -> str:
        return self.expression(param.type, scope.without([v for v in scope.variables if v.mutable]), 2)

    def body(self, name: str, scope: Scope) -> str:
        kind = self.random.choice(["expression", "statements", "statements", "recursion"])
        kind = "statements" if self.is_reckless else kind
        if kind == "expression":
            return self.expression(scope.returned, scope, self.random.randint(2, self.size.body + 1))
        if kind == "recursion":
            return self.recursion(name, scope)
        places = [self.variable(param.type, mutable=True) for param in scope.variables]
        copies = [
            marked(f"var {place.name} = {param.name}\n  ", "")
            for place, param in zip(places, scope.variables, strict=True)
        ]
        if self.is_reckless:
            places.append(self.variable("Guard", mutable=True))
            copies.append(f'var {places[-1].name} = acquire 9 "first"\n  ')
        statements, scope = self.statements(scope.plus(places), self.size.body + self.is_reckless, "  ")
        return f"do\n  {''.join(copies)}{statements}{self.expression(scope.returned, scope, self.size.body - 1)}"

    def function(self, name: str) -> tuple[str, str]:
        """Its text, and the statements that call it and print what it did."""
        params = [self.variable("Int")]
        params += [self.variable(self.random.choice(self.types)) for _ in range(self.random.randint(1, 3))]
        params[1:1] = [self.variable("Array"), self.variable("Slice")] * self.may_trap
        returned = self.random.choice(self.types)
        # A function that borrows is never applied in part, so it cannot give a function.
        if returned != "Function" and self.random.random() < 0.25:
            params[-1] = replace(params[-1], mutable=True)
        scope = Scope(tuple(params), returned, has_io=self.random.random() < 0.3)
        self.calls_left = 2
        types = [("inout " if param.mutable else "") + grammar.TYPES[param.type] for param in params]
        result = f"IO ({grammar.TYPES[scope.returned]})" if scope.has_io else grammar.TYPES[scope.returned]
        head = " ".join([name, *(param.name for param in params)])
        hint = marked(self.random.choice(grammar.HINTS), "")
        text = f"{hint}{name} :: {' -> '.join([*types, result])}\n{head} = {self.body(name, scope)}\n\n"
        call = f"({' '.join([name, *(('&^' if param.mutable else '?') + param.type for param in params)])})"
        self.calls[scope.returned].append("!" * scope.has_io + call)
        return marked(text, ""), self.trial(call, scope.returned, params[-1])

    def trial(self, call: str, result: str, last: Variable) -> str:
        """The last argument is printed afterwards, to show whether the call changed it."""
        self.calls_left = 0
        scope = Scope((Variable("n", "Int"),), has_io=True)
        kept = self.variable(last.type, last.mutable)
        value = self.expression(kept.type, scope, self.size.arguments)
        arguments = scope.plus([kept] if kept.mutable or self.random.random() < 0.5 else [])
        lines = [
            f"{'var' if kept.mutable else 'let'} {kept.name} = {value}",
            "print "
            + grammar.OBSERVERS.get(result, "{}").format(Filling(self, call, arguments, self.size.arguments).text),
            "print " + grammar.OBSERVERS.get(kept.type, "{}").format(kept.name),
        ]
        return "".join(marked(f"{line}\n      ", "") for line in lines)

    def program(self) -> Part:
        count = self.size.functions
        functions = [self.function(f"f{number}") for number in range(count)]
        result, ending = self.random.choice(ENDINGS)
        main = MAIN.format(trials=ROUNDS * count, functions=count, result=result)
        support = [marked(f"{paragraph.strip()}\n\n", "") for paragraph in SUPPORT.split("\n\n")]
        trials = [
            marked(f"if trial % {count} == {number} then do\n      {trial}()\n    ", "")
            for number, (_, trial) in enumerate(functions)
        ]
        if self.random.random() < MODULAR_SHARE:
            return parts_of(in_modules([text for text, _ in functions], "".join([main, *trials, ending]), {}))
        return parts_of("".join([*support, *(text for text, _ in functions), main, *trials, ending]))
