"""Plants faults in a copy of the compiler, one at a time, to show that the random programs find them."""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.build import compiler
from tools.case import CaseError
from tools.common import BUILD, ROOT, ToolError, call
from tools.programs.kinds import check_kinds

FOLDER = BUILD / "faults"


@dataclass(frozen=True)
class Fault:
    name: str
    file: str
    right: str
    wrong: str
    kinds: tuple[str, ...] = ("general",)  # Of the programs that should find it, as `--kind` names them.

    def planted(self) -> str:
        text = (ROOT / self.file).read_text()
        if text.count(self.right) != 1:
            raise CaseError(f"to plant {self.name}, {self.file} must hold this once: {self.right}")
        return text.replace(self.right, self.wrong)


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
]


def check_places(_: Path) -> None:
    """That each fault can still be planted."""
    for fault in FAULTS:
        fault.planted()


def build_with(fault: Fault) -> Path:
    """Compiles the one file as the build does, and links it ahead of the library that holds the sound one."""
    FOLDER.mkdir(exist_ok=True)
    source, part, cinch = FOLDER / "faulty.c", FOLDER / "faulty.o", FOLDER / "cinch"
    source.write_text(fault.planted())
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries if entry["file"] == str(ROOT / fault.file)))
    call(*words[: words.index("-o")], "-w", "-c", source, "-o", part, cwd=BUILD)
    steps = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", "-s", "cinch"], text=True)
    linker, *inputs = shlex.split(steps.split("&&")[1])
    call(linker, part, *inputs, "-o", cinch, cwd=BUILD)
    return cinch


def passes(fault: Fault, cinch: Path, seed: int) -> bool:
    try:
        check_kinds(cinch, seed, list(fault.kinds))
    except CaseError:
        return False
    return True


def is_caught(fault: Fault, sound: Path, count: int) -> bool:
    cinch = build_with(fault)
    seed = next((seed for seed in range(1, count + 1) if not passes(fault, cinch, seed)), None)
    if seed and not passes(fault, sound, seed):
        raise ToolError(f"seed {seed} fails without any planted fault")
    print(f"{fault.name}: caught by seed {seed}" if seed else f"FAIL {fault.name}: passed {count} seeds", flush=True)
    return seed is not None


def fuzz_faults(patterns: list[str], count: int) -> int:
    faults = [fault for fault in FAULTS if not patterns or any(word in fault.name for word in patterns)]
    if not faults:
        raise ToolError(f"no fault's name contains {' or '.join(patterns)}")
    sound = compiler()
    missed = [fault for fault in faults if not is_caught(fault, sound, count)]
    return 1 if missed else 0
