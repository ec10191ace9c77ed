"""Installs the Debian packages that a command needs and the machine lacks."""

import os
import shutil
import subprocess
import sys

from tools.common import ROOT, call

NODE_TOOLS = ROOT / "tools" / "node"

BUILD = [
    "ccache",
    "clang-22",
    "cmake",
    "g++",
    "libc6-dev-arm64-cross",
    "libclang-22-dev",
    "libclang-rt-22-dev",
    "libclang-rt-22-dev-wasm32",
    "libcmark-dev",
    "libedit-dev",
    "libgcc-12-dev-arm64-cross",
    "libjansson-dev",
    "libtomlplusplus-dev",
    "libutf8proc-dev",
    "libz3-dev",
    "libzstd-dev",
    "lld-22",
    "llvm-22-dev",
    "ninja-build",
    "wasi-libc",
    "zlib1g-dev",
]
PACKAGE = ["dpkg-dev", "file"]
TEST = [
    "fish",
    "git",
    "groff-base",
    *PACKAGE,
    "zsh",
    "chromium",
    "curl",
    "cvc5",
    "gcc-arm-none-eabi",
    "gcc-riscv64-unknown-elf",
    "gdb",
    "libcmocka-dev",
    "libpng-dev",
    "libsqlite3-dev",
    "make",
    "neovim",
    "nodejs",
    "qemu-system-arm",
    "qemu-system-misc",
    "qemu-user",
    "valgrind",
    "wrk",
]
LINT = ["clang-format-22", "clang-tidy-22", "libcmocka-dev", "lua-check", "mypy", "shellcheck"]
ALL_TARGETS = ["picolibc-arm-none-eabi", "picolibc-riscv64-unknown-elf"]
BENCH = [
    "gcc-arm-none-eabi",
    "gcc-riscv64-unknown-elf",
    "libdeflate-dev",
    "libmimalloc-dev",
    "libomp-22-dev",
    "libopenblas-dev",
    "libsimdjson-dev",
    "qemu-system-arm",
    "qemu-system-misc",
    "ripgrep",
    "time",
    "wrk",
]


def missing(packages: list[str]) -> list[str]:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n", *packages]
    rows = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    return [package for package in packages if f"installed {package}" not in rows]


def install(packages: list[str]) -> None:
    """Does nothing on a system without apt, where the user installs the equivalents."""
    if not shutil.which("apt-get") or not (wanted := missing(packages)):
        return
    print(f"installing {' '.join(wanted)}", file=sys.stderr)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
    # One unreachable source must not stop the others from serving.
    subprocess.run([*apt, "update"], stdout=2, check=False)
    call(*apt, "install", "--yes", "--no-install-recommends", *wanted)


def install_from_npm() -> None:
    installed = NODE_TOOLS / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (NODE_TOOLS / "package-lock.json").stat().st_mtime:
        call("npm", "ci", "--prefix", NODE_TOOLS, "--ignore-scripts", "--no-audit", "--no-fund", "--silent")
