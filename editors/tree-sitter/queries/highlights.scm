[(comment) (block_comment)] @comment
(attribute) @attribute
(keyword) @keyword
(capitalised) @type
(name) @variable
(number) @constant.numeric
(operator) @operator
(delimiter) @punctuation.delimiter
(group ["(" ")" "[" "]" "{" "}"] @punctuation.bracket)

[(string) (text) (character)] @string
(escape) @string.escape
(interpolation ["\\{" "}"] @punctuation.special)
