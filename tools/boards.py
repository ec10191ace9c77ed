"""The microcontrollers that qemu emulates."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Board:
    name: str
    gcc: list[str]
    qemu: list[str]


ARM_GCC = ["arm-none-eabi-gcc", "-mthumb"]

# By target.
BOARDS = {
    "cortex-m3": Board("mps2-an385", [*ARM_GCC, "-mcpu=cortex-m3"], ["qemu-system-arm", "-M", "mps2-an385"]),
    "cortex-m4f": Board(
        "mps2-an386", [*ARM_GCC, "-mcpu=cortex-m4", "-mfloat-abi=hard"], ["qemu-system-arm", "-M", "mps2-an386"]
    ),
    "riscv32": Board(
        "riscv-virt",
        ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32"],
        ["qemu-system-riscv32", "-M", "virt,firmware=none"],
    ),
}
