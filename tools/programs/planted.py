"""The faults that `./x fuzz faults` plants: one at least in each pass that can refuse or transform a program."""

from dataclasses import dataclass

from tools.case import CaseError
from tools.common import ROOT


@dataclass(frozen=True)
class Fault:
    name: str
    file: str
    right: str  # Empty for a fault that goes after the includes.
    wrong: str
    # What should find it: kinds of program, as `--kind` names them, or patterns for the names of file tests.
    finders: tuple[str, ...] = ("general",)

    def planted(self) -> str:
        text = (ROOT / self.file).read_text()
        if not self.right:
            after = text.index("\n", text.rindex("#include"))
            return f"{text[:after]}\n{self.wrong}{text[after:]}"
        if text.count(self.right) != 1:
            raise CaseError(f"to plant {self.name}, {self.file} must hold this once: {self.right}")
        return text.replace(self.right, self.wrong)


def changed(file: str, right: str, wrong: str, *finders: str) -> Fault:
    return Fault(file, f"src/{file}.c", right, wrong, finders or Fault.finders)


def lenient(file: str, *finders: str) -> Fault:
    """The pass refuses nothing: its reports go nowhere."""
    nowhere = "(diags, ...) diag_error(&(Diags){.arena = (diags)->arena}, __VA_ARGS__)"
    return changed(file, "", f"#define diag_error{nowhere}\n#define diag_warning{nowhere}", *finders)


def credulous(file: str, *finders: str) -> Fault:
    """No assertion fails."""
    quiet = "&(Diags){.arena = (judge)->arena}"
    nowhere = f'(judge, ...) diag_error({quiet}, "", (Span){{}}, "")'
    return changed(file, "", f"#define judge_fail{nowhere}\n#define judge_fail_by{nowhere}", *finders)


FAULTS = [
    Fault(
        "moves/use",
        "src/check/moves.c",
        '(ownership->diags, "use-after-move", use->span',
        '(&(Diags){.arena = ownership->diags->arena}, "use-after-move", use->span',
        ("reckless",),
    ),
    Fault("counting/no-retain", "src/memory/dismantle.c", "VEC_EACH (heir, whole->heirs)", "for (VarId *heir = 0; 0;)"),
    Fault(
        "counting/no-release",
        "src/memory/dismantle.c",
        "build_release(builder, build_field(builder, whole->var, tag, i));",
        ";",
    ),
    Fault("counting/no-copy", "src/memory/exclusive.c", "&& knows(&solver->facts, place_of(solver, instr, 0));", ";"),
    Fault(
        "tiers/escape",
        "src/memory/tiers/homes.c",
        "site_leaves(flow, site) || site_meets(flow, site, FATE_GLOBAL)",
        "site_meets(flow, site, FATE_GLOBAL)",
    ),
    Fault("tiers/region", "src/memory/tiers/homes.c", "site->not_arena = OBSTACLE_OUTLIVES_REGION;", ""),
    Fault("weights/merge", "src/core/weight.c", "rescale(inner, share,", "rescale(inner, inner_total,", ("claims",)),
    Fault(
        "weights/zero-is-dead",
        "src/llvm/function/decision.c",
        "ir_weights(gen, branch, (uint32_t[]){decision->weights[tested], decision->weights[1 - tested]}, 2);",
        "if (decision->weights[tested] == 0) LLVMSetSuccessor(branch, 0, LLVMGetSuccessor(branch, 1));",
    ),
    Fault("checks/index", "src/opt/checks.c", "value.interval.least < 0) demand(all,", "false) demand(all,"),
    Fault(
        "checks/overflow",
        "src/opt/checks.c",
        "value.interval.most > allowed.most",
        "value.interval.most > allowed.most + 9",
    ),
    Fault("loops/index", "src/opt/loops/guards.c", "bound_constant(width))", "bound_constant(width - 1))", ("loops",)),
    Fault(
        "loops/negative",
        "src/opt/loops/guards.c",
        "bounds_require(bounds, bound_constant(0), range->least);",
        "",
        ("loops",),
    ),
    Fault("loops/held", "src/opt/loops/version.c", "clip_to_held_reads(&writer->whole);", "", ("loops",)),
    Fault("loops/scan", "src/opt/loops/vectors.c", "PRIM_OR, state", "PRIM_AND, state", ("loops",)),
    Fault(
        "loops/owner",
        "src/opt/loops/storage.c",
        "if (depth-- == 0) continue;",
        "if (!depth-- || !pushes) continue;",
        ("loops",),
    ),
    Fault("claims/no-alloc", "src/safety/allocation.c", "site || !may_copy(", "true || !may_copy(", ("claims",)),
    Fault(
        "claims/recursion",
        "src/safety/recursion.c",
        "depth.frames > judge->fact.assertion.number)",
        "depth.frames > judge->fact.assertion.number + 1)",
        ("claims",),
    ),
    Fault(
        "claims/refinement",
        "src/prove/script_number.c",
        '\n        return FORMAT("(< %s %s)", op.a, op.b)',
        '\n        return FORMAT("(<= %s %s)", op.a, op.b)',
        ("claims",),
    ),
    Fault(
        "loans/call", "src/check/static_loans.c", "if (!access) return;", "if (access || !access) return;", ("statics",)
    ),
    Fault("loans/use", "src/check/static_loans.c", "if (run) report_run(", "if (false) report_run(", ("statics",)),
    Fault(
        "loans/drop-first",
        "src/check/drops.c",
        "return !replace_and_drop(elaborator, instr);",
        "return true;",
        ("statics",),
    ),
    Fault("loans/partial-sink", "src/check/moves.c", "== MODE_SINK &&", "== MODE_REF &&", ("partials",)),
    Fault(
        "verdicts/total",
        "src/check/verdicts.c",
        "if (has_droppers) check_total(",
        "if (false) check_total(",
        ("generics",),
    ),
    Fault(
        "analysis/lazy", "src/analysis/calls.c", "(instr->op == OP_GLOBAL && !instr->callee->value)", "false", ("lazy",)
    ),
    Fault(
        "analysis/callback", "src/analysis/calls.c", "if (import_may_call_back(function))", "if (false)", ("callbacks",)
    ),
    Fault("analysis/partial", "src/analysis/calls.c", "|= wanted > left;", "|= false;", ("partials",)),
    Fault("analysis/replace", "src/analysis/statics.c", "? path_contains(use->path, path)", "? false", ("statics",)),
    Fault(
        "analysis/overlap",
        "src/analysis/place.c",
        "right->kind >= PATH_ELEMENT) return true;",
        "right->kind >= PATH_ELEMENT) return false;",
        ("statics",),
    ),
    Fault(
        "threads/plain-count",
        "src/llvm/census.c",
        "|| map_get(&crossing->nodes, layout->type->id);",
        ";",
        ("threads",),
    ),
    Fault(
        "threads/plain-buffer-count",
        "src/llvm/census.c",
        "|| map_get(&crossing->buffers, element->type->id);",
        ";",
        ("threads",),
    ),
    Fault("threads/readers", "src/check/races.c", "(thread.chain->writes && !other.chain)", "false", ("threads",)),
    Fault("analysis/traps", "src/analysis/effects.c", "return instr->unchecked ? 0 : EFFECT_TRAPS;", "return 0;"),
    Fault(
        "moves/borrowed",
        "src/check/moves.c",
        "if (!take_over(ownership, path, var->type)) report_borrowed(",
        "if (!take_over(ownership, path, var->type) && false) report_borrowed(",
        ("reckless",),
    ),
    changed("check/loans", "report_changed(ownership, change, use);", ";", "reckless"),
    changed("check/cuts", "cut->is_kept = loan_is_kept(", "cut->is_kept = false && loan_is_kept(", "tests/*/*cuts*"),
    changed("check/glue", "if (release.definition) call_release(", "if (false) call_release(", "statics"),
    lenient("check/alignment", "tests/ownership/unaligned*"),
    lenient("check/check", "tests/ownership/generic-refused*"),
    lenient("check/copies", "tests/ownership/unique*"),
    lenient("check/freestanding", "tests/firmware/freestanding*"),
    lenient("check/interrupts", "tests/firmware/races*"),
    lenient("check/no_return", "tests/c/no-return*"),
    lenient("check/recursion", "tests/proofs/total.*"),
    lenient("check/sizes", "tests/layout/size-of-function*"),
    lenient("cheader/compare", "tests/c/header-mismatches*"),
    lenient("core/lower/control", "tests/syntax/patterns-that-may-fail-errors*"),
    lenient("core/lower/hardware", "tests/firmware/bit-field*"),
    lenient("core/lower/threads", "tests/threads/loans*"),
    lenient("core/lower/witness", "tests/syntax/patterns-that-may-fail-errors*"),
    changed("core/lower/erase", "if (!param_is_ghost(instr->callee, i)) VEC", "if (true) VEC", "tests/proofs/ghost*"),
    lenient("core/lower/decision", "docs/diagnostics/flow.md:*"),
    lenient("core/lower/definition", "tests/c/naked*"),
    lenient("cheader/read", "tests/c/header-mismatches*"),
    lenient("syntax/attribute", "tests/syntax/attribute-errors*"),
    lenient("syntax/expand", "tests/systems/macro-errors*"),
    lenient("syntax/expand_use", "tests/systems/macro-errors*"),
    lenient("syntax/group", "tests/syntax/declaration-errors*"),
    lenient("syntax/machine", "tests/systems/errors*"),
    lenient("syntax/repr", "tests/layout/errors*"),
    lenient("syntax/supervision", "tests/systems/errors*"),
    changed("syntax/derive", '"(==)", "Prelude.==")', '"(==)", "Prelude./=")', "tests/std/derived*"),
    changed("types/solver/entail", "if (left.args.items[i] != right.args.items[i]) return false;", ";"),
    lenient("types/contract", "tests/proofs/misplaced*"),
    lenient("types/declare/class", "docs/diagnostics/names.md:*"),
    lenient("types/declare/data", "docs/diagnostics/names.md:*"),
    lenient("types/declare/foreign", "tests/ownership/statics*"),
    lenient("types/declare/module", "docs/diagnostics/names.md:*"),
    lenient("types/declare/written", "tests/types/open-effect-errors*"),
    lenient("types/layout", "tests/layout/errors*"),
    lenient("types/ffi", "tests/c/crossing*"),
    lenient("types/handlers", "tests/firmware/priorities*"),
    lenient("types/hidden", "tests/types/hidden-errors*"),
    lenient("types/interface/boundary", "tests/systems/replacement-errors*"),
    lenient("types/names", "tests/systems/macro-errors*"),
    lenient("wit/bind", "tests/targets/world*"),
    lenient("wit/parse", "tests/targets/world*"),
    lenient("prove/explain", "tests/proofs/false-claims*"),
    changed("prove/paradox", "search.comes_back && search.has_quantifier", "false", "tests/proofs/paradoxes*"),
    lenient("prove/audit", "tests/proofs/induction*"),
    lenient("prove/loop", "tests/proofs/misplaced*"),
    lenient("prove/pattern", "tests/proofs/bad-rewrites*"),
    lenient("prove/termination", "tests/proofs/total.*"),
    lenient("prove/trigger", "tests/proofs/triggers*"),
    changed("prove/quantifier", "if (!quantifier->range) return", "if (true) return", "claims"),
    credulous("safety/params", "tests/safety/jpl*", "tests/safety/text*"),
    credulous("safety/reach", "tests/safety/callees*"),
    credulous("safety/text", "tests/safety/text*"),
    changed(
        "safety/measure", "if (!target || !needs_measure(", "if (true || !needs_measure(", "tests/safety/recursion*"
    ),
    changed("safety/ladder", "if (!target || (recurses", "if (true || (recurses", "claims"),
    changed("safety/tail", "if (var->is_slot && (var->mode", "if (false && (var->mode", "tests/safety/recursion*"),
    changed("safety/warnings", "strcmp(warning->code, CODES[i]) == 0", "false", "tests/safety/guesses*"),
    changed("analysis/copies", "|= sharing == SHARED;", "|= false;", "tests/safety/no-alloc*"),
    changed("analysis/doomed", "== EXTENT_ENDLESS) return false;", "== EXTENT_ENDLESS) return true;", "tests/safety/*"),
    changed("analysis/escape", "if (end->kind == END_RETURN) leak(", "if (false) leak(", "tests/ownership/escape*"),
    changed("analysis/steady", "].changes = true;", "].changes = false;", "tests/opt/near-misses*"),
    changed("opt/aliasing", "if (is_volatile(&marking, use))", "if (false)", "tests/c/handlers*"),
    changed("opt/closures", "if (uses[instr.result] == 0 && map_get(", "if (map_get("),
    changed("opt/constants", "value.bits == 0;", "value.bits <= 1;", "tests/opt/near-misses*"),
    changed("opt/dead", "EFFECT_READS | EFFECT_ALLOCATES", "EFFECT_READS | EFFECT_ALLOCATES | EFFECT_WRITES"),
    changed("opt/decision", ": !is_excluded(user, *key))", ": is_excluded(user, *key))"),
    changed("opt/defunctionalise", "if (type->kind == TYPE_FUNCTION || type->kind == TYPE_APPLY) return true;", ";"),
    changed("opt/dispatch", "if (!method_is_whole_at(method, i, param)) continue;", "continue;"),
    changed("opt/facts", "if (goal->len == 1) return false;", "if (goal->len == 1) return true;"),
    changed("opt/inline", "if (summary->level > plan->level) return false;", "", "tests/simd/*", "vectors"),
    changed("opt/budget", "family->kept == budget->clones;", "false;", "tests/specialise/*"),
    changed("opt/witness", "[marking->next++]", "[marking->next]", "tests/types/hidden-witnesses*"),
    Fault("opt/narrow", "src/opt/checks.c", "constant(INT32_MAX)", "constant(INT64_MAX)", ("tests/firmware/wide*",)),
    changed("opt/joins", "arm_index_find(&arms, key)", "arm_index_find(&arms, !key)"),
    changed("opt/jumps", "private &= pass->tally[*param] == uses[*param];", ";"),
    changed("opt/parameters", " || (common && made->tag != common->tag)", "", "tests/opt/near-misses*"),
    changed(
        "opt/peel",
        "!is_tally(instr) && !is_repeatable(function, instr)",
        "false",
        "tests/opt/base-cases*",
        "tests/opt/unfolding*",
    ),
    changed("opt/promote", "if (is_write(&instr)) bind(", "if (false) bind("),
    changed("opt/rewrite", "if (!is_root && matching->uses[found] != 1) return false;", ";", "tests/proofs/rewrite*"),
    changed("opt/specialise", "!meets_drop_context(specialiser, type)", "false", "tests/ownership/drop-context*"),
    changed("opt/splice", "if (step->kind != STEP_FIELD) step->index", "if (false) step->index"),
    changed("opt/tail", "(arg->var != param || arg->steps.len > 0)", "false", "tests/opt/near-misses*"),
    changed(
        "opt/unfold",
        "instr.field == HEAD ? (Instr)",
        "instr.field != HEAD ? (Instr)",
        "tests/opt/base-cases*",
        "tests/opt/unfolding*",
    ),
    changed("opt/values", "whole->args.items[instr->field].var", "whole->args.items[0].var"),
    changed("opt/loops/divisions", "dividend.least < 0 || ", "", "loops", "general"),
    changed("opt/loops/kernel", "build_jump(entry, 1, values);", "build_jump(entry, 1, state);", "loops"),
    changed("opt/loops/overlap", "first_index(bounds, written), last));", "ahead, last));", "tests/opt/*", "loops"),
    changed("opt/loops/stores", "core_operand(old, write.span)", "write.args.items[1]", "tests/opt/*rows*", "loops"),
    changed("opt/loops/unroll", "round <= rounds; round++", "round <= rounds; round += 1 + (round == 1)", "loops"),
    changed("opt/loops/counted", "if (!stays_in_place(loop, place, depth)) return false;", "return true;", "loops"),
    changed("memory/borrow", "demand != DEMAND_NONE;", "demand == DEMAND_REBUILT;", "tests/opt/near-misses*"),
    changed(
        "memory/copy_on_write",
        "if (write_needs_exclusive(",
        "if (depth == 0 && write_needs_exclusive(",
        "tests/opt/near-misses*",
    ),
    changed("memory/destination", "if (in_twin) write_result(builder, value);", ";"),
    changed(
        "memory/environments", "*param = rename_definition(program, function, names, *param);", ";", "tests/memory/*"
    ),
    changed("memory/forward", "if (may_change(forwarding, instr, place->var)) break;", ";"),
    changed("memory/handover", "&& is_still_empty(definitions, instrs, instr)", ""),
    Fault(
        "memory/detach",
        "src/memory/handover.c",
        "|= shared_write_is_spared(shared);",
        "|= false;",
        ("tests/memory/*cuts*", "tests/memory/*copies*"),
    ),
    changed("memory/kept_closures", "clone->only_borrows = true;", "", "tests/codegen/closure-calls*"),
    changed(
        "memory/lift",
        "if (touch == PLACE_SEEN || ",
        "if (touch == PLACE_SEEN) return true;\nif (",
        "tests/opt/near-misses*",
    ),
    changed("memory/owners", "return !walk->views.lent[var] && ", "return "),
    changed("memory/reread", "instr->tag, i);", "instr->tag, 0);", "tests/opt/near-misses*"),
    changed("memory/reuse", "if (token->fields[i] == construct->args.items[i].var)", "", "tests/memory/reuse*"),
    changed("memory/uncounted_types", "instr->op == OP_RETAIN || ", "", "tests/memory/persistence*", "general"),
    changed("memory/unpack", "unpacking->renamed[read->result] = point->fields[read->field];", ";"),
    changed("memory/views", "if (use_of(instr, i) != USE_MUTATE || ", "if (true || "),
    changed(
        "memory/tiers/apply",
        "if (bracket.opens)",
        "if (!bracket.opens) continue;\nif (true)",
        "tests/memory/automatic*",
    ),
    changed(
        "memory/tiers/arenas", "(Point){*before, PAST_THE_END});", "(Point){*before, 0});", "tests/memory/a*", "general"
    ),
    changed("memory/tiers/crossings", "if (!(kinds & ~plan->crossing_globals))", "if (true)", "tests/threads/*"),
    lenient("memory/tiers/budgets", "tests/memory/budgets*"),
    lenient("memory/tiers/pins", "tests/memory/pins*"),
    changed("llvm/abi/x86_64", "needed.integer > left->integer || ", "", "abi"),
    changed("llvm/backend/share", "if (entries[i] >= 0)", "if (entries[i] > 0)"),
    changed(
        "llvm/data/cycles",
        "if (!is_traced(gen, variant->fields.items[i].layout))",
        "if (true)",
        "tests/runtime/*cycle*",
    ),
    lenient("llvm/foreign/assembly", "tests/codegen/assembly*"),
    lenient("llvm/foreign/canonical", "tests/targets/world*"),
    lenient("llvm/foreign/firmware", "tests/firmware/*"),
    lenient("llvm/function/global", "docs/diagnostics/firmware.md:*"),
    changed("llvm/primitives/nan", "if (!holds_float(layout)) return;", "return;", "tests/*/*nan*"),
]
