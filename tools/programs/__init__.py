"""Random programs, which hold the compiler to its promises."""
