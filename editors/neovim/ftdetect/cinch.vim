autocmd BufRead,BufNewFile *.cinch setfiletype cinch
