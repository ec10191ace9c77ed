if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,192-255,_,'
syntax sync minlines=200

syntax keyword cinchKeyword break case continue deriving do else for if in let of return then try where while
" These are ordinary names wherever they do not start their construct.
syntax match cinchKeyword /\<\%(var\|inout\|sink\|unique\|borrow\|forall\|exists\|ghost\|prove\|invariant\|region\|critical\|threads\|spawn\|decreasing\|trigger\)\ze\s\+[[:alpha:]_({]/
syntax match cinchKeyword /^\s*\zs\%(match\|replace\|justify\|proof\|assume\)\ze\s\+[[:alpha:]_(]/
syntax match cinchKeyword /\<use\ze\s\+[[:alpha:]_([][^=]*<-/
syntax match cinchDeclaration /^\%(\%(pub\|module\|import\|data\|record\|union\%(\s\+\u\w*\s\+where\)\@=\|type\|signature\|instance\|foreign\|export\|opaque\|unique\|static\|var\|register\|rewrite\|proof\|assume\|infix[lr]\=\|fsm\|sup\|app\|macro\|upgrade\|target\)\s\+\%(::\|=\)\@!\)\+/

syntax match cinchOperator /[-!$%&*+./<=>?@^|~:\\]/
syntax match cinchOperator /`\%(\k\|\.\)\+`/
syntax match cinchType /\<IO?\|\<[[:upper:]]\k*/
syntax match cinchNumber /\<\%(0[xX]\%(\x\|_\)\+\|0[bo][0-7_]\+\|\d[0-9_]*\%(\.\d[0-9_]*\)\=\%([eE][-+]\=\d\+\)\=\)\>/
syntax match cinchCharacter /\k\@<!'\%([^'\\]\|\\.[^']*\)'/

syntax region cinchString start=/"/ end=/"/ end=/\\\@<!$/ contains=cinchEscape,cinchInterpolation
syntax region cinchString start=/"""/ end=/"""/ contains=cinchEscape,cinchInterpolation
syntax match cinchEscape /\\\%(x\x\x\|u{\x\+}\|\d\+\|[^{]\|\_s\+\\\)/ contained
syntax region cinchInterpolation matchgroup=cinchEscape start=/\\{/ end=/}/ end=/$/ contained contains=TOP
syntax region cinchBraces start=/{/ end=/}/ transparent
syntax region cinchAttribute start=/#\[/ end=/\]/ end=/$/ contains=cinchString

syntax match cinchComment /--.*\|\%^#!\/.*/ contains=@Spell
syntax region cinchBlockComment start=/{-/ end=/-}/ contains=cinchBlockComment,@Spell

highlight default link cinchKeyword Keyword
highlight default link cinchDeclaration Structure
highlight default link cinchOperator Operator
highlight default link cinchType Type
highlight default link cinchNumber Number
highlight default link cinchCharacter Character
highlight default link cinchString String
highlight default link cinchEscape Special
highlight default link cinchAttribute PreProc
highlight default link cinchComment Comment
highlight default link cinchBlockComment Comment

let b:current_syntax = 'cinch'
