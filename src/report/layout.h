// Where the bytes of the user's types lie, and what another `repr` would save.
//
// Reports: could-reorder, could-pack, type-too-large.
#pragma once

#include "types/layout.h"
#include "types/program.h"

// Warns of records that have no `repr` and would be smaller with one. Types with errors are passed over.
void layout_advise(const Program *program, bool could_pack);

// One type of those that `layout_report` shows.
void layout_report_type(Buffer *out, const Program *program, const DataDecl *data);

// These two need a program without errors.
void layout_report(Buffer *out, const Program *program);
void layout_report_json(Buffer *out, const Program *program);

// The positions of a variant's fields, in the order of their offsets.
uint32_t *fields_by_offset(Arena *arena, const Variant *variant);

enum { PADDING_SIGN = '.', TAG_SIGN = '#' };

// A run of bytes in one constructor: a field, the tag or padding.
typedef struct {
    uint64_t offset, size;
    char sign; // Stands for its bytes in the diagram.
    const char *label;
} Extent;

typedef Vec(Extent) ExtentList;

// Of a flat type. They cover the whole value, in order.
ExtentList layout_extents(Arena *arena, const Layout *layout, const Constructor *constructor);
