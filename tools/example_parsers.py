"""Builds the parsers among the examples for libFuzzer. A trap is a fault."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from tools.common import BUILD, ROOT, call

ENTRY = """
foreign export ccall "LLVMFuzzerTestOneInput" tryRawInput :: RawPtr U8 -> Usize -> IO I32
tryRawInput bytes size = do
  tryInput (Slice.fromRaw (Int.from size) bytes)
  0
"""


@dataclass(frozen=True)
class ExampleParser:
    module: str  # Its file in tools/parsers is appended to this one, in place of any `main`.
    samples: tuple[bytes, ...]


PARSERS = {
    "json": ExampleParser("json/Main.cinch", (b'{"a": [1, -2.5e3, true, null], "\\u00e9\\ud83d\\ude00\\n": {}}',)),
    "http": ExampleParser(
        "kv/Http.cinch",
        (
            b"GET /key HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n",
            b"PUT /key HTTP/1.0\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\nab",
            b"PUT /key HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nab\r\n0\r\nA: b\r\n\r\n",
        ),
    ),
    "tiny": ExampleParser("tiny/src/Main.cinch", ((ROOT / "examples/tiny/primes.tiny").read_bytes(),)),
    "frames": ExampleParser("firmware/Decoder.cinch", (b"\x7e\x01\x00\x01\x02ab\x00\x00",)),
}


def build_parser(cinch: Path, name: str, folder: Path) -> Path:
    """The code is unoptimised until libFuzzer's compiler has seen its branches."""
    module = ROOT / "examples" / PARSERS[name].module
    sources = folder / "sources"
    shutil.copytree(module.parent, sources)
    text = re.sub(r"(?m)^main\b", "unusedMain", module.read_text()).replace('#[profile("jpl")]', "")
    (sources / module.name).write_text(text + "\n" + (ROOT / "tools/parsers" / f"{name}.cinch").read_text() + ENTRY)
    call(cinch, "build", module.name, "-O0", "--monomorph-budget=99", "--emit", "llvm", "-o", "code.ll", cwd=sources)
    code = sources / "code.ll"
    code.write_text(code.read_text().replace("musttail call", "tail call"))  # As docs/commands.md says.
    runtime = BUILD / "runtime" / "x86-64.bc"
    # libFuzzer keeps an input that aborts, but does not see the way that a trap leaves.
    aborting = "-Wl,--wrap=_exit,--defsym=__wrap__exit=abort"
    call(
        "clang-22",
        "-w",
        "-O1",
        "-fsanitize=fuzzer",
        aborting,
        "code.ll",
        runtime,
        "-lm",
        "-o",
        folder / name,
        cwd=sources,
    )
    return folder / name
