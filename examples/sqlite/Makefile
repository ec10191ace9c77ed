notes: Main.cinch Sqlite.cinch Sqlite/C.cinch
	cinch build Main.cinch -lsqlite3 -o $@

Sqlite/C.cinch:
	mkdir -p Sqlite
	cinch bindgen sqlite3.h -o $@
