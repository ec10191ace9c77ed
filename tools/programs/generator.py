"""Makes a well-typed program from a seed, by filling in the forms of the grammar."""

import re
from dataclasses import dataclass
from random import Random

from tools.programs import grammar

TOKEN = re.compile(r"[?~^][A-Z]\w+|[@#$;\n]|->|\bin\b(?! 0| List)|\.\.\.")
FUNCTIONS = 8
PRINTABLE = [name for name in grammar.TYPES if name != "Function"]


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    mutable: bool = False


Scope = list[Variable]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.names = 0
        self.calls: dict[str, list[str]] = {name: [] for name in grammar.TYPES}  # Forms, by their result.
        self.calls_left = 0

    def variable(self, type_: str, mutable: bool = False) -> Variable:
        self.names += 1
        return Variable(f"v{self.names}", type_, mutable)

    def some_type(self) -> str:
        return self.random.choice([*grammar.TYPES, "Int", "Bool"])

    def fill(self, form: str, it: str, outer: Scope, depth: int, margin: str = "") -> tuple[str, Scope]:
        """The text, and the variables that the form binds last."""
        scope = [variable for variable in outer if not (variable.mutable and "\\" in form)]
        base, pending, bound = len(scope), list[Variable](), list[Variable]()
        weighted = self.random.random() < 0.4
        in_loop = form.startswith("for")

        def expand(match: re.Match[str]) -> str:
            token = match[0]
            type_ = it if token[1:] == "It" else token[1:]
            if token[0] == "?":
                return self.expression(type_, scope, depth - 1)
            if token[0] == "~":
                bound.append(self.variable(type_, form.startswith("var")))
                pending.append(bound[-1])
                return bound[-1].name
            if token[0] == "^":
                return self.random.choice([v.name for v in scope if v.mutable and v.type == type_])
            if token == "...":
                inner = margin + ("    " if form.startswith("case") else "  ")
                return "  " + self.statements(it, list(scope), depth - 1, inner, in_loop).lstrip() + f"\n{inner}()"
            if token == ";":
                del scope[base:]
                return "" if "\n" in form else token
            if token in ("->", "in", "\n"):
                scope.extend(pending)
                pending.clear()
                return token + margin if token == "\n" else token
            if token == "@":
                return f"#[weight({self.random.choice(grammar.WEIGHTS)})] " if weighted else ""
            return bound[0].name if token == "$" else str(self.random.randrange(4))

        return TOKEN.sub(expand, form), bound

    def expression(self, type_: str, scope: Scope, depth: int) -> str:
        names = [variable.name for variable in scope if variable.type == type_]
        if depth <= 0 or self.random.random() < 0.15:
            forms = names[-4:] if names and self.random.random() < 0.8 else grammar.LEAVES[type_]
        elif self.calls[type_] and self.calls_left > 0 and self.random.random() < 0.3:
            self.calls_left -= 1
            forms = self.calls[type_]
        else:
            forms = self.random.choice([grammar.FORMS[type_], grammar.FORMS_OF_ANY_TYPE])
        return self.fill(self.random.choice(forms).replace("Some", self.some_type()), type_, scope, depth)[0]

    def statement_form(self, scope: Scope, depth: int, in_loop: bool) -> str:
        forms = grammar.STATEMENTS + (grammar.LOOP_STATEMENTS * 2 if in_loop else [])
        assignable = {variable.type for variable in scope if variable.mutable}
        while True:
            form = self.random.choice(forms).replace("Some", self.some_type())
            if set(re.findall(r"\^(\w+)", form)) <= assignable and (depth > 1 or "..." not in form):
                return form

    def statements(self, result: str, scope: Scope, depth: int, margin: str, in_loop: bool) -> str:
        """Adds the variables that they declare to the scope."""
        lines = []
        for _ in range(self.random.randint(1, 2 * depth + 1)):
            form = self.statement_form(scope, depth, in_loop)
            text, bound = self.fill(form, result, scope, depth, margin)
            lines.append(margin + text)
            scope += bound if form.startswith(("let", "var")) else []
        return "\n".join(lines)

    def body(self, name: str, params: Scope, result: str) -> str:
        kind = self.random.choice(["expression", "statements", "statements", "recursion"])
        if kind == "expression":
            return self.expression(result, params, self.random.randint(1, 4))
        if kind == "recursion":
            fuel = params[0].name
            arguments = " ".join(self.expression(param.type, params, 2) for param in params[1:])
            again = f"{name} ({fuel} % 4 - 1) {arguments}"
            after = self.expression(result, [*params, Variable("again", result)], 2)
            step = self.random.choice([again, f"let again = {again} in {after}"])
            return f"if {fuel} <= 0 then {self.expression(result, params, 1)} else {step}"
        places = [self.variable(param.type, mutable=True) for param in params]
        lines = [f"  var {place.name} = {param.name}" for place, param in zip(places, params, strict=True)]
        scope = params + places
        lines += [self.statements(result, scope, 3, "  ", in_loop=False), "  " + self.expression(result, scope, 2)]
        return "do\n" + "\n".join(lines)

    def function(self, name: str) -> tuple[str, str]:
        """Its text, and a call whose result can be printed."""
        params = [self.variable("Int")] + [self.variable(self.some_type()) for _ in range(self.random.randint(1, 3))]
        result = self.some_type()
        self.calls_left = 2
        signature = " -> ".join(grammar.TYPES[type_] for type_ in [*(param.type for param in params), result])
        head = " ".join([name, *(param.name for param in params)])
        text = f"{self.random.choice(grammar.HINTS)}{name} :: {signature}\n{head} = {self.body(name, params, result)}\n"
        call = f"({' '.join([name, *(f'?{param.type}' for param in params)])})"
        self.calls[result].append(call)
        return text, call if result in PRINTABLE else f"({call} n)"

    def program(self) -> str:
        functions = [self.function(f"f{number}") for number in range(FUNCTIONS)]
        self.calls_left = 0
        scope = [Variable("n", "Int")]
        prints = [f"    print {self.fill(call, 'Int', scope, 3)[0]}" for _, call in functions]
        main = ["main :: IO ()", "main = do", "  for n in List.length getArgs ..< 4 do", *prints, ""]
        return "\n".join([grammar.DECLARATIONS, *(text for text, _ in functions), *main])
