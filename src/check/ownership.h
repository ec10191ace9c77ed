// The ownership of one function: which variables own their values, where those move, and what is lent.
//
// Counting keeps every ordinary value alive for as long as it is used, so most of these rules state a
// program's intent. Those about places, borrowed cuts and move-only values keep it sound.
#pragma once

#include "analysis/escape.h"
#include "analysis/statics.h"
#include "check/history.h"
#include "types/layout.h"

// What the checks of all functions share.
typedef struct {
    CoreProgram *program;
    Traits *traits;
    CallSites *sites;
    Escapes *escapes;
    Layouts *layouts;
    Statics *statics; // Null until each Drop is a call.
    // Then a `release` uses the loans that its value holds, and may keep a part of it. Drops also look at
    // values that may have moved, so of the uses of move-only ones only those through a loan are judged
    // again.
    bool drops_are_calls;
} Checks;

// What a variable stands for.
typedef struct {
    Path *path;
    const Path *pinned;      // Of a view: what may not change while it is in use.
    const Instr *definition; // Null for a parameter.
    Moment defined;
    Moment before_write; // Of an instruction: once it has used its operands.
    uint32_t read_at;    // The serial at which it, or what it is a part of, was read from a slot; or 0.
    uint32_t memo;       // Of the queries that start there.
    VarList lenders;     // The closures and cuts that borrow something, and that it may hold.
    VarList others;      // The views that it stands for on other ways here.
} Origin;

// A use that is wrong if something happened between it and the start of a loan.
typedef struct {
    Query query;
    Moment point;
    Span span;
    const Instr *instr; // Null at the end of a block.
} LoanUse;

// A place that a call can reach through its operands for as long as it runs.
typedef struct {
    const Instr *call;
    const Path *path;
    const Operand *operand; // It, or a capture of its closure.
    Span span;
    bool is_written;
    bool is_captured;
} CallLoan;

typedef Vec(Root *) RootList;

typedef struct {
    const Checks *checks;
    Function *function;
    Arena *arena;
    Diags *diags;
    History history;
    Origin *origins; // By variable.
    RootList roots;
    const Instr *current; // The instruction that is being recorded; null at the end of a block.
    Vec(LoanUse) loan_uses;
    Vec(CallLoan) static_loans;
    Map loan_starts, loan_memos;
    bool took_over; // It has turned a parameter into a `sink`, so the check must run again.
} Ownership;

// events.c

// Records the function's history, and reports what is wrong with single instructions.
Ownership *ownership_record(const Checks *checks, Function *function, Arena *arena, Diags *diags);

Path *operand_path(Ownership *ownership, const Operand *operand);

// Whether storing a value of the type moves it, in this function.
bool is_exclusive(const Ownership *ownership, const Type *type);

// Whether a top-level value, where it is move-only, is computed at each mention, as `Map.empty` must be.
bool is_made_anew(const Function *constant);

// A use of all of a value or a place.
void record_use(Ownership *ownership, const Operand *operand);

// moves.c

// Records that an operand is given away, if that moves it, and otherwise that it is used.
void record_move(Ownership *ownership, const Operand *operand, MoveCause cause);
bool can_move(const Ownership *ownership, const Path *path);
void check_copies(Ownership *ownership, const Instr *instr);
void check_moves(Ownership *ownership);

// loans.c

// Finds what holds the result of `instr`, if that borrows something, and reports it if it escapes.
void start_loan(Ownership *ownership, const Instr *instr);

// Reports it if a thread would take over an operand that holds a loan.
bool refuse_loan_to_thread(const Ownership *ownership, const Instr *call, uint32_t index);

// Records what using a value does to whatever it borrows.
void record_lenders(Ownership *ownership, const Operand *operand);
void record_alias(Ownership *ownership, const Operand *place);
void record_view(Ownership *ownership, VarId view, Span span);
void check_overlaps(Ownership *ownership, const Instr *instr);
void check_loans(Ownership *ownership);

// What must stay as it is for a cut of the Fixed at `fixed` to stay good.
const Path *pinned_by_cut(const Ownership *ownership, const Path *fixed);

// static_loans.c

// The same rule, for what the code that runs within a loan does to statics. Requires `Checks.statics`.
void check_static_loans(Ownership *ownership, Diags *diags);

// alignment.c

void check_alignment(Ownership *ownership, const Instr *instr);

// quote.c

// The source text of a span in backquotes, or "this value" if it is too long to quote.
const char *quote(const Ownership *ownership, Span span);

// The same for what an event happens to.
const char *quote_subject(const Ownership *ownership, const Event *event);
