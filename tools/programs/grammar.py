"""The forms that random programs are made of.

In a form, `?T` is an expression of type T, `~T` a new variable, `^T` a `var` in scope, `@` the place of a weight and
`#` a digit. `It` is the type of the form itself, and `Some` is any one type. A new variable comes into scope at the
next `->` or `in`, or on the next line, and a `;` ends its scope. In a statement, `...` is a block.
"""

TYPES = {
    "Int": "Int",
    "Bool": "Bool",
    "Maybe": "Maybe Int",
    "Pair": "(Int, List Int)",
    "Shape": "Shape",
    "List": "List Int",
    "Tree": "Tree",
    "Array": "Array Int",
    "Stock": "Stock",
    "Text": "String",
    "Function": "(Int -> Int)",
}

DECLARATIONS = """\
data Shape = Dot | Ring | Line Int | Path (List Int) Int deriving (Eq, Show)
data Tree = Leaf | Node Tree Int Tree deriving (Eq, Show)

record Stock where
  count :: Int
  items :: Array Int
  rest  :: List Int
  deriving (Show)

insert :: Int -> Tree -> Tree
insert k Leaf = Node Leaf k Leaf
insert k t@(Node l x r)
  | k < x     = Node (insert k l) x r
  | k > x     = Node l x (insert k r)
  | otherwise = t

slot :: Int -> Array Int -> Int
slot i xs = (i % 1000 + 1000) % Array.length xs

bump :: inout Array Int -> Int -> ()
bump xs i = do
  let at = slot i xs
  xs[at] := (xs[at] + 1) % 1000

replace :: inout a -> a -> a
replace place new = do
  let old = place
  place := new
  old

twice :: (a -> a) -> a -> a
twice f x = f (f x)
"""

LEAVES = {
    "Int": ["#", "#", "(-#)"],
    "Bool": ["True", "False"],
    "Maybe": ["(Nothing :: Maybe Int)", "(Just #)"],
    "Pair": ["(#, [#])"],
    "Shape": ["Dot", "Ring", "(Line #)"],
    "List": ["([] :: List Int)", "[#, #]"],
    "Tree": ["Leaf", "(Node Leaf # Leaf)"],
    "Array": ["(Array.replicate 3 #)"],
    "Stock": ["(Stock { count = #, items = Array.replicate 2 #, rest = [] })"],
    "Text": ['"#"'],
    "Function": ["(+ #)"],
}

# Sizes are capped wherever a value could double, so that no program runs long.
FORMS = {
    "Int": [
        "((?Int + ?Int) % 1000)",
        "((?Int * ?Int) % 7)",
        "(?Int - #)",
        "(?Function ?Int % 1000)",
        "(List.length ?List)",
        "(?Stock).count",
        "(let ~Array = ?Array in $[slot ?Int $])",
        "(let ~List = ?List in List.foldl (\\~Int ~Int -> ?Int) # (List.take 3 $))",
    ],
    "Bool": [
        "(?Int < ?Int)",
        "(?Int == #)",
        "(?Bool && ?Bool)",
        "(?Bool || ?Bool)",
        "(not ?Bool)",
        "(likely ?Bool)",
        "(?Shape == ?Shape)",
    ],
    "Maybe": ["(Just ?Int)"],
    "Pair": ["(?Int, ?List)"],
    "Shape": ["(Line ?Int)", "(Path ?List ?Int)"],
    "List": [
        "(?Int : ?List)",
        "(List.map ?Function (List.take 4 ?List))",
        "(let ~List = ?List in List.filter (\\~Int -> ?Bool) (List.take 4 $))",
        "(List.reverse ?List)",
        "(?Stock).rest",
    ],
    "Tree": ["(insert ?Int ?Tree)", "(Node Leaf ?Int ?Tree)"],
    "Array": ["(Array.replicate 2 ?Int)", "(?Stock).items"],
    "Stock": ["(Stock { count = ?Int, items = ?Array, rest = ?List })", "((?Stock) { rest = ?List })"],
    "Text": ["(show ?Int)", '(?Text ++ "#")'],
    "Function": ["(\\~Int -> ?Int)", "(twice (+ ?Int))"],
}

FORMS_OF_ANY_TYPE = [
    "(if ?Bool then @?It else @?It)",
    "(if ?Bool then @?It else @?It)",
    "(let ~Some = ?Some in ?It)",
    "(case ?Int of { @0 -> ?It; @(1 | 2) -> ?It; @_ -> ?It })",
    "(case ?Maybe of { @Nothing -> ?It; @Just ~Int -> ?It })",
    "(case ?Pair of { (~Int, ~List) -> ?It })",
    "(case ?Shape of { @Dot -> ?It; @_ -> ?It })",
    "(case ?Shape of { @(Dot | Ring) -> ?It; @Line ~Int -> ?It; @Path ~List ~Int -> ?It })",
    "(let ~Shape = ?Shape in case $ of { @Ring -> ?It; @_ -> case $ of { @Line _ -> ?It; @Ring -> ?It; @_ -> ?It } })",
    "(case ?List of { @[] -> ?It; @(~Int : ~List) -> ?It })",
    "(case ?Tree of { @Node Leaf ~Int ~Tree -> ?It; @Node ~Tree _ ~Tree -> ?It; @Leaf -> ?It })",
    "(case (?Maybe, ?Bool) of { @(Just ~Int, True) -> ?It; @(_, False) -> ?It; @_ -> ?It })",
]

STATEMENTS = [
    "let ~Some = ?Some",
    "var ~Some = ?Some",
    "var ~Some = ?Some",
    "^Some := ?Some",
    "^Some := ?Some",
    "let ~Some = replace &^Some ?Some",
    "^Array[0] := ?Int",
    "bump &^Array ?Int",
    "Array.push &^Array ?Int",
    "^Stock.count := ?Int",
    "^Stock.rest := ?List",
    "bump &^Stock.items ?Int",
    "if ?Bool then return ?It",
    "if ?Bool then do\n...",
    "case ?Maybe of\n  @Nothing -> do\n  ...;\n  @Just ~Int -> do\n  ...",
    "for ~Int in 0 ..< 3 do\n...",
    "for ~Int in List.take 2 ?List do\n...",
]
LOOP_STATEMENTS = ["if ?Bool then break", "if ?Bool then continue"]

WEIGHTS = [0, 1, 3, 100, 2000, 2**32 - 1]
HINTS = ["", "", "", "#[noinline]\n", "#[inline]\n", "#[inline(always)]\n", "#[cold]\n"]
