// Writing what a compilation made: under which name, with which files beside it, and never over an input
// or any other source.
//
// Reports: cannot-write.
#pragma once

#include "driver/artifact.h"

// Writes the product, a Wasm program's loader, and the depfile if one is asked for. False if it reported an
// error.
bool output_save_product(const Compilation *compilation, Product product);

// Whether it is named like a Cinch, C or WIT source, or a project file. No output may be.
bool is_source_name(const char *path);

// Writes a file that is none of the inputs. False if it reported an error.
bool output_save(const Compilation *compilation, const char *path, Text bytes);
