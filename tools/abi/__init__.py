"""Checks layouts and the calling convention against C compilers, on random types and signatures."""
