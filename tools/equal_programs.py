"""Generates one program in Cinch and in C, line for line, to compare the speed of their compilers."""

GROUP_LINES = 25

CINCH_GROUP = """\
record Point{g} where
  x :: Int
  y :: Int

measure{g} :: Int -> Point{g} -> Int
measure{g} kind p = case kind of
  0 -> p.x * {g} + p.y
  1 -> p.x - p.y
  _ -> if p.x > p.y then p.x else p.y + {g}

halve{g} :: Int -> Int -> Int
halve{g} n steps
  | n < 2      = steps
  | n % 2 == 0 = halve{g} (n / 2) (steps + 1)
  | otherwise  = halve{g} (n - 1) (steps + {g})

step{g} :: Int -> Int
step{g} n = do
  var total = {g}
  for i in 0 ..< n % 8 do
    let p = Point{g} {{ x = i + total, y = n }}
    if total % 2 == 0 then total += measure{g} (i % 3) p
    total := total % 1000 + halve{g} i 0
  (total + {callee}) % 10007

"""

C_GROUP = """\
typedef struct {{
    long x, y;
}} Point{g};

static long measure{g}(long kind, Point{g} p) {{
    switch (kind) {{
    case 0: return p.x * {g} + p.y;
    case 1: return p.x - p.y;
    default: return p.x > p.y ? p.x : p.y + {g}; }} }}

static long halve{g}(long n, long steps) {{
    if (n < 2) return steps;
    if (n % 2 == 0) return halve{g}(n / 2, steps + 1);
    return halve{g}(n - 1, steps + {g});
}}

static long step{g}(long n) {{
    long total = {g};
    for (long i = 0; i < n % 8; i++) {{
        Point{g} p = {{.x = i + total, .y = n}};
        if (total % 2 == 0) total += measure{g}(i % 3, p);
        total = total % 1000 + halve{g}(i, 0); }}
    return (total + {callee}) % 10007;
}}

"""

CINCH_HELLO = 'main :: IO ()\nmain = putStrLn "Hello, world!"\n'
C_HELLO = '#include <stdio.h>\n\nint main(void) {\n    puts("Hello, world!");\n}\n'


def groups(template: str, count: int) -> str:
    """Each group calls the one before it, so the last reaches them all."""
    return "".join(template.format(g=g, callee=f"step{g - 1} (n + 1)" if g else "n") for g in range(count))


def cinch_program(lines: int) -> str:
    count = lines // GROUP_LINES
    return groups(CINCH_GROUP, count) + f"main :: IO ()\nmain = print (step{count - 1} (List.length getArgs))\n"


def c_program(lines: int) -> str:
    count = lines // GROUP_LINES
    main = f'int main(int argc, char **argv) {{\n    printf("%ld\\n", step{count - 1}(argc - 1));\n}}\n'
    return "#include <stdio.h>\n" + groups(C_GROUP, count) + main
