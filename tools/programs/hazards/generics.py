"""Generic functions that assert `total` or `no-alloc`, used at types whose `release` may trap or allocate."""

from random import Random

from tools.programs.hazards.scenario import OWNERSHIP, Scenario, block, entry, function, hint

# Each takes over `x` and `y`, and returns one. NEXT is another such function.
BODIES = [
    "if c then x else y",
    "x",
    "case c of { True -> y; False -> x }",
    "NEXT c y x",
    "NEXT (not c) x y",
    "if c then NEXT c x y else y",
    "do\n  var kept = x\n  if c then kept := y\n  kept",
]
# A type that holds an `Item@`, and a value of it.
WRAPPERS = [
    ("{}", "{}"),
    ("{}", "{}"),
    ("Maybe ({})", "Just ({})"),
    ("(Int, {})", "(1, {})"),
    ("Outer@ ({})", "Outer@ ({})"),
]
HARMLESS = ["()", "if item.n > 100 then () else ()"]
TRAPPING = [
    "assert (item.n > 5)",
    "ignore (10 / (item.n - 1))",
    "ignore digits[item.n + 3]",
    "ignore (U8.from (-item.n))",
]
COUNTING = "count@ := count@ +% item.n"
ALLOCATING = [
    "log@ := [item.n]",
    "log@ := List.range 0 item.n",
    'count@ := String.length "a text of some length, and \\{item.n}"',
    'count@ := if Maybe.withDefault 0 (F64.parse (if item.n > 3 then "1.5" else "2.5")) > 2 then 1 else 0',
]


def asserted_generic(random: Random) -> Scenario:
    claim = random.choice(["total", "no-alloc"])
    harmless, harmful = (HARMLESS, TRAPPING) if claim == "total" else ([*HARMLESS, COUNTING], ALLOCATING)
    is_harmless, has_drop = random.random() < 0.5, random.random() < 0.75
    release = random.choice(harmless if is_harmless else harmful)
    # The prover need not look into a `release`.
    is_sound = not has_drop or (is_harmless and claim == "no-alloc")
    declarations = [
        "static var count@ :: Int = 0",
        "static var log@ :: List Int = []",
        "unique record Item@ where\n  n :: Int",
        "data Outer@ a = Outer@ a",
        *[f"instance Drop Item@ where\n  release item = {release}"] * has_drop,
    ]
    depth = random.randint(1, 3)
    for level in range(depth):
        body = random.choice([body for body in BODIES if level or "NEXT" not in body])
        head = f"#[{claim}]\n" * (level == depth - 1 or random.random() < 0.5) + hint(random)
        name = f"pick{level}@"
        definition = f"{name} c x y = {body}".replace("NEXT", f"pick{level - 1}@")
        # Without `sink` it takes over only what it keeps, and its caller would release the other.
        mode = "" if body.startswith(("if c then x", "case")) and random.random() < 0.6 else "sink "
        declarations.append(f"{head}{name} :: Bool -> {mode}a -> {mode}a -> a\n{definition}")
    type_, value = "Item@", "Item@ { n = NUMBER }"
    for wrapper, wrap in random.choices(WRAPPERS, k=2):
        type_, value = wrapper.format(type_), wrap.format(value)
    # What is returned is forgotten, so each `release` runs within the function that makes the claim.
    arguments = " ".join(f"({value.replace('NUMBER', 'n')})" for _ in range(2))
    call = f"forget (pick{depth - 1}@ (n > {random.randrange(2)}) {arguments})"
    # `no-alloc` is conditional on what a function is given, so the caller must assert it too.
    head = f"#[{claim}]\n" * (claim == "no-alloc" or random.random() < 0.3)
    declarations.append(head + hint(random) + function("use@", "Int -> ()", "n", [call]))
    declarations.append(
        entry([block("for _ in 0 ..< 1 + 5 * zero", ["use@ (min 1 (zero + 1))"]), "print (count@ >= 0)"])
    )
    codes = frozenset() if is_sound else OWNERSHIP | {"not-total" if claim == "total" else claim}
    about = f"A generic function that asserts `{claim}`, at {type_.replace('@', '')}."
    return Scenario(about, "\n\n".join(declarations), codes, allocates_nothing=claim == "no-alloc")
