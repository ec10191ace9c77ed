#include "driver/link/toolchain.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLANG "clang-22"
#define AARCH64_ROOT "/usr/aarch64-linux-gnu"
#define WASI_LIBRARIES "/usr/lib/wasm32-wasi"
#define WORDS(arena, ...) words_of((arena), (const char *[]){__VA_ARGS__, nullptr})

static const char LOADER[] = {
#embed "runtime/loader.mjs" suffix(, 0)
};

// A program on the path, or else a file under the root.
typedef struct {
    Architecture architecture;
    bool launches;
    const char *name, *package;
} Need;

static const Need NEEDS[] = {
    {ARCH_AARCH64, false, CLANG, "clang-22"},
    {ARCH_AARCH64, false, "ld.lld-22", "lld-22"},
    {ARCH_AARCH64, false, "llvm-ar-22", "llvm-22"},
    {ARCH_AARCH64, false, AARCH64_ROOT "/lib/libc.so", "libc6-dev-arm64-cross"},
    {ARCH_AARCH64, false, "/usr/lib/gcc-cross/aarch64-linux-gnu", "libgcc-12-dev-arm64-cross"},
    {ARCH_AARCH64, true, "qemu-aarch64", "qemu-user"},
    {ARCH_WASM32, false, CLANG, "clang-22"},
    {ARCH_WASM32, false, "wasm-ld-22", "lld-22"},
    {ARCH_WASM32, false, "llvm-ar-22", "llvm-22"},
    {ARCH_WASM32, false, WASI_LIBRARIES "/libc.a", "wasi-libc"},
    {ARCH_WASM32, false, "/usr/lib/llvm-22/lib/clang/22/lib/wasi", "libclang-rt-22-dev-wasm32"},
    {ARCH_WASM32, true, "node", "nodejs"},
    {ARCH_ARMV7M, false, "ld.lld-22", "lld-22"},
    {ARCH_ARMV7M, true, "qemu-system-arm", "qemu-system-arm"},
    {ARCH_ARMV7EM, false, "ld.lld-22", "lld-22"},
    {ARCH_ARMV7EM, true, "qemu-system-arm", "qemu-system-arm"},
    {ARCH_RISCV32, false, "ld.lld-22", "lld-22"},
    {ARCH_RISCV32, true, "qemu-system-riscv32", "qemu-system-misc"},
};

// How Debian's packages for microcontrollers name a target.
static const struct {
    const char *triple, *variant, *processor, *machine;
} BARE[] = {
    [ARCH_ARMV7M] = {"arm-none-eabi", "thumb/v7-m/nofp", "-mcpu=cortex-m3", "mps2-an385"},
    [ARCH_ARMV7EM] = {"arm-none-eabi", "thumb/v7e-m+fp/hard", "-mcpu=cortex-m4", "mps2-an386"},
    [ARCH_RISCV32] = {"riscv64-unknown-elf", "rv32imac/ilp32", "-march=rv32imac_zicsr", "virt,firmware=none"},
};

static StringList words_of(Arena *arena, const char *const *words) {
    StringList list = {};
    for (; *words; words++)
        VEC_PUSH(arena, &list, *words);
    return list;
}

static const char *rooted(Arena *arena, const char *flag, const char *path) {
    const char *root = getenv("CINCH_SYSROOT");
    return arena_format(arena, "%s%s%s", flag, root ? root : "", path);
}

static bool is_on_path(Arena *arena, const char *program) {
    for (const char *path = getenv("PATH"); path && *path; path += strspn(path, ":")) {
        int length = (int)strcspn(path, ":");
        if (access(arena_format(arena, "%.*s/%s", length, path, program), X_OK) == 0) return true;
        path += length;
    }
    return false;
}

const char *toolchain_helpers(Arena *arena, const Target *target) {
    const char *pattern = arena_format(arena, "/usr/lib/gcc/%s/*/%s/libgcc.a",
                                       BARE[target->architecture].triple, BARE[target->architecture].variant);
    glob_t found = {};
    bool exists = glob(rooted(arena, "", pattern), 0, nullptr, &found) == 0;
    const char *path = exists ? arena_format(arena, "%s", found.gl_pathv[found.gl_pathc - 1]) : nullptr;
    globfree(&found);
    return path;
}

static const char *picolibc_folder(Arena *arena, const Target *target) {
    return rooted(arena, "", arena_format(arena, "/usr/lib/picolibc/%s", BARE[target->architecture].triple));
}

const char *toolchain_bare_libc(Arena *arena, const Target *target) {
    const char *folder =
        arena_format(arena, "%s/lib/%s", picolibc_folder(arena, target), BARE[target->architecture].variant);
    return access(folder, R_OK) == 0 ? folder : nullptr;
}

const char *toolchain_bare_libc_package(const Target *target) {
    return target_is_cortex_m(target) ? "picolibc-arm-none-eabi" : "picolibc-riscv64-unknown-elf";
}

static bool has_needs(Diags *diags, const Target *target, bool launches) {
    Buffer packages = {.arena = diags->arena}, names = {.arena = diags->arena};
    for (const Need *need = NEEDS; need < NEEDS + sizeof NEEDS / sizeof *NEEDS; need++) {
        if (need->architecture != target->architecture || need->launches != launches) continue;
        bool is_file = need->name[0] == '/';
        const char *name = is_file ? rooted(diags->arena, "", need->name) : need->name;
        if (is_file ? access(name, R_OK) == 0 : is_on_path(diags->arena, name)) continue;
        buffer_format(&names, "%s`%s`", names.len ? ", " : "", name);
        buffer_format(&packages, " %s", need->package);
    }
    if (target->is_bare && !launches && !toolchain_helpers(diags->arena, target)) {
        buffer_format(&names, "%sits `libgcc.a`", names.len ? ", " : "");
        buffer_format(&packages, " gcc-%s", BARE[target->architecture].triple);
    }
    if (!packages.len) return true;
    Diag *diag =
        diag_error(diags, "missing-toolchain", (Span){}, "%s for %s needs %s",
                   launches ? "running a program" : "linking", target->name, buffer_text(&names).bytes);
    diag_help(diag, "on Debian: `sudo apt-get install%s`", buffer_text(&packages).bytes);
    return false;
}

bool toolchain_can_link(Diags *diags, const Target *target) {
    return has_needs(diags, target, false);
}

bool toolchain_can_launch(Diags *diags, const Target *target) {
    return has_needs(diags, target, true);
}

StringList toolchain_compiler(Arena *arena, const Target *target) {
    if (target->architecture == ARCH_X86_64) return WORDS(arena, "cc", "-fPIC");
    if (target->is_bare)
        return WORDS(arena, CLANG, arena_format(arena, "--target=%s", target->triple),
                     BARE[target->architecture].processor, "-nostdlibinc", "-ffunction-sections",
                     "-fdata-sections", "-fomit-frame-pointer",
                     arena_format(arena, "-idirafter%s/include", picolibc_folder(arena, target)));
    if (target->architecture == ARCH_AARCH64)
        return WORDS(arena, CLANG, "--target=aarch64-linux-gnu", rooted(arena, "--sysroot=", "/"), "-fPIC");
    return WORDS(arena, CLANG, "--target=wasm32-wasip1", "-nostdlibinc",
                 rooted(arena, "-isystem", "/usr/include/wasm32-wasi"),
                 target->level ? "-msimd128" : "-mno-simd128");
}

// The stack comes first, so that nothing lies below it to be overwritten. A C function that is imported at
// the wrong type would only be a warning, and a trap when it is called.
static StringList wasm_linker(Arena *arena, Artifact artifact) {
    if (artifact == ARTIFACT_OBJECT) return WORDS(arena, "wasm-ld-22", "-r");
    bool is_library = artifact == ARTIFACT_SHARED_LIBRARY;
    return WORDS(arena, CLANG, "--target=wasm32-wasip1", rooted(arena, "-L", WASI_LIBRARIES),
                 rooted(arena, "-B", WASI_LIBRARIES), "--no-wasm-opt",
                 "-Wl,--stack-first,-z,stack-size=8388608,--fatal-warnings",
                 is_library ? "-mexec-model=reactor" : "-mexec-model=command",
                 is_library ? "-Wl,--export-dynamic" : nullptr);
}

StringList toolchain_linker(Arena *arena, const Target *target, Artifact artifact) {
    if (target->architecture == ARCH_WASM32) return wasm_linker(arena, artifact);
    if (target->is_bare)
        return WORDS(arena, "ld.lld-22", artifact == ARTIFACT_OBJECT ? "-r" : "--gc-sections");
    StringList command = target->architecture == ARCH_X86_64
                             ? WORDS(arena, "cc")
                             : WORDS(arena, CLANG, "--target=aarch64-linux-gnu",
                                     rooted(arena, "--sysroot=", "/"), "-fuse-ld=lld");
    if (artifact == ARTIFACT_OBJECT) VEC_PUSH(arena, &command, "-r");
    if (artifact == ARTIFACT_SHARED_LIBRARY) VEC_PUSH(arena, &command, "-shared");
    return command;
}

const char *toolchain_archiver(const Target *target) {
    return target->architecture == ARCH_X86_64 ? "ar" : "llvm-ar-22";
}

// qemu parts its settings by commas, and joins the arguments by spaces. runtime/bare/start.c undoes this.
// It warns of the MPS2's network card unless that has a peer, so it gets one that leads nowhere.
static StringList emulator(Arena *arena, const Target *target, StringList arguments) {
    Buffer settings = {.arena = arena};
    buffer_string(&settings, "enable=on,target=native,arg=cinch");
    VEC_EACH (argument, arguments) {
        buffer_string(&settings, ",arg=");
        for (const char *at = *argument; *at; at++)
            buffer_format(&settings, strchr(" ,%", *at) ? "%%%02X" : "%c", *at);
    }
    return WORDS(arena, target_is_cortex_m(target) ? "qemu-system-arm" : "qemu-system-riscv32", "-machine",
                 BARE[target->architecture].machine, "-nic",
                 target_is_cortex_m(target) ? "user,restrict=on" : "none", "-display", "none", "-monitor",
                 "none", "-serial", "stdio", "-semihosting-config", settings.bytes, "-kernel");
}

StringList toolchain_launcher(Arena *arena, const Target *target, StringList *arguments) {
    if (target->is_bare) {
        StringList command = emulator(arena, target, *arguments);
        *arguments = (StringList){};
        return command;
    }
    if (target->architecture == ARCH_X86_64) return (StringList){};
    if (target->architecture == ARCH_AARCH64)
        return WORDS(arena, "qemu-aarch64", "-L", rooted(arena, "", AARCH64_ROOT));
    const char *script =
        arena_format(arena,
                     "%s\nconst variant = { url: new URL(`file://${process.argv[1]}`), simd: %s };\n"
                     "process.exit(await runOneOf([variant], { args: process.argv.slice(2) }));",
                     LOADER, target->level ? "true" : "false");
    // In KiB, and within the 8 MiB that Linux gives a main thread.
    return WORDS(arena, "node", "--stack-size=7000", "--input-type=module", "--eval", script, "--");
}

// Any byte of a file's name may be special in a URL, or in a string.
static void append_variant(Buffer *out, const char *name, bool simd) {
    if (!name) return;
    buffer_string(out, "  { url: new URL(\"./");
    for (; *name; name++)
        buffer_format(out, isalnum((unsigned char)*name) || strchr("._-", *name) ? "%c" : "%%%02X",
                      (unsigned char)*name);
    buffer_format(out, "\", import.meta.url), simd: %s },\n", simd ? "true" : "false");
}

Text toolchain_loader(Arena *arena, const char *baseline, const char *simd) {
    Buffer out = {.arena = arena};
    buffer_format(&out, "%s\nconst VARIANTS = [\n", LOADER);
    append_variant(&out, simd, true);
    append_variant(&out, baseline, false);
    buffer_string(&out, "];\n\n"
                        "/** The module that `run` would take. @param {Options} options */\n"
                        "export const choose = (options = {}) => chooseFrom(VARIANTS, options)?.url;\n\n"
                        "/** Runs the program, and gives its exit status. @param {Options} options */\n"
                        "export const run = (options = {}) => runOneOf(VARIANTS, options);\n\n"
                        "await runIfMain(VARIANTS, import.meta.url);\n");
    return buffer_text(&out);
}
