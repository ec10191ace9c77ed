# A serial frame decoder under `jpl`, driven from C: `make CINCH=../../build/cinch board review`.
CINCH ?= cinch
CFLAGS ?= -O2 -Wall

board: board.c decoder.h decoder.o
	$(CC) $(CFLAGS) board.c decoder.o -o $@

decoder.o: Decoder.cinch
	$(CINCH) build $< --freestanding -o $@ --depfile $@.d

decoder.h: Decoder.cinch
	$(CINCH) build $< --emit header -o $@ --depfile $@.d

review:
	$(CINCH) safety Decoder.cinch --freestanding
	$(CINCH) safety Decoder.cinch --freestanding --stack

clean:
	$(RM) board decoder.o decoder.h *.d

.PHONY: review clean
-include *.d
