// @ts-check
// Cinch's tokens and brackets, for highlighting. The structure of a program is the language server's business, so
// there is no layout rule here, and half-written code colours as well as any.

const RESERVED = "break case continue deriving do else for if in let of return then try where while".split(" ");

// Ordinary names wherever they do not start their construct, but seldom used so.
const CONTEXTUAL = (
  "assume borrow decreasing exists forall foreign ghost import infix infixl infixr inout instance invariant justify module opaque " +
  "fsm macro proof pub record rewrite signature sink spawn static threads type data union unique use var"
).split(" ");

module.exports = grammar({
  name: "cinch",
  extras: () => [/\s/, "\uFEFF"],
  word: ($) => $.name,

  rules: {
    module: ($) => repeat($._part),

    _part: ($) =>
      choice(
        $.comment,
        $.block_comment,
        $.attribute,
        $.group,
        $.string,
        $.text,
        $.character,
        $.number,
        $.keyword,
        $.name,
        $.capitalised,
        $.operator,
        $.delimiter,
      ),

    comment: () => token(prec(1, choice(/--.*/, /#!\/.*/))),
    block_comment: ($) => seq("{-", repeat(choice($.block_comment, /[^{-]+/, "{", "-")), "-}"),
    attribute: () => /#\[([^\]"\n]|"([^"\\\n]|\\.)*")*\]/,

    group: ($) =>
      choice(seq("(", repeat($._part), ")"), seq("[", repeat($._part), "]"), seq("{", repeat($._part), "}")),

    string: ($) =>
      seq('"', repeat(choice(token.immediate(prec(2, /[^"\\\n]+/)), $.escape, $.interpolation)), token.immediate('"')),
    text: ($) =>
      seq(
        '"""',
        repeat(choice(token.immediate(prec(2, /[^"\\]+/)), token.immediate('"'), $.escape, $.interpolation)),
        token.immediate('"""'),
      ),
    escape: () => token.immediate(/\\(x[0-9a-fA-F]{2}|u\{[0-9a-fA-F]+\}|[0-9]+|\s+\\|[^{\s])/),
    interpolation: ($) => seq(token.immediate("\\{"), repeat($._part), "}"),
    character: () => /'([^'\\\n]|\\.[^'\n]*)'/,
    number: () => /0[xX][0-9a-fA-F_]+|0[bo][0-7_]+|[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][-+]?[0-9]+)?/,

    keyword: () => choice(...RESERVED, ...CONTEXTUAL),
    name: () => /([a-z_]|[^\x00-\x7F])([A-Za-z0-9_']|[^\x00-\x7F])*/,
    capitalised: () => /IO\?|[A-Z]([A-Za-z0-9_']|[^\x00-\x7F])*/,
    // One character at a time, since `--` starts a comment even within an operator.
    operator: () => choice(/[-!#$%&*+./<=>?@^|~:\\]/, /`[^`\s]+`/),
    delimiter: () => /[,;]/,
  },
});
