squeeze: Main.cinch Zlib.cinch Zlib/C.cinch
	cinch build Main.cinch -lz -o $@

Zlib/C.cinch:
	mkdir -p Zlib
	cinch bindgen zlib.h -o $@
