// Writing what a compilation made: under which name, with which files beside it, and never over an input.
//
// Reports: cannot-write.
#pragma once

#include "driver/artifact.h"

// Writes the product, a Wasm program's loader, and the depfile if one is asked for. False if it reported an
// error.
bool output_save_product(const Compilation *compilation, Product product);

// Writes a file that is none of the inputs. False if it reported an error.
bool output_save(const Compilation *compilation, const char *path, Text bytes);
