# A C program that uses a Cinch library: `make CINCH=../../build/cinch && ./survey`.
CINCH ?= cinch
CFLAGS ?= -O2 -Wall

survey: survey.c geometry.h libgeometry.a
	$(CC) $(CFLAGS) survey.c libgeometry.a -lm -o $@

libgeometry.a: Geometry.cinch
	$(CINCH) build $< --emit staticlib -o $@ --depfile $@.d

geometry.h: Geometry.cinch
	$(CINCH) build $< --emit header -o $@ --depfile $@.d

clean:
	$(RM) survey libgeometry.a geometry.h *.d

.PHONY: clean
-include *.d
