/* The same loop, told which operation is the usual one. */
#define USUALLY(value, expected) __builtin_expect(value, expected)
#include "main.c"
