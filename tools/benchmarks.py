"""The programs under bench/, and how each of their versions is built."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools import hints
from tools.common import ROOT, call

BASELINE = "C"
CINCH = "Cinch"


@dataclass(frozen=True)
class Benchmark:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_about_weights(self) -> bool:
        """Such a one is compared with its own variants, and stays out of the means."""
        return hints.has_weights((self.folder / "Main.cinch").read_text())

    @property
    def is_always_long(self) -> bool:
        """Its input has a fixed size, which is too much for an emulator."""
        return "tested natively" in (self.folder / "sizes.txt").read_text()

    def argument(self, size: str) -> str:
        """`size` is `small`, `training` or `full`."""
        return dict(map(str.split, (self.folder / "sizes.txt").read_text().splitlines()))[size]

    def output(self, size: str) -> str:
        return (self.folder / f"{size}.out").read_text()


def benchmarks() -> list[Benchmark]:
    return [Benchmark(path.parent) for path in sorted(ROOT.glob("bench/*/Main.cinch"))]


def build_c(source: Path, output: Path, *flags: str) -> None:
    call("clang-22", "-O2", *flags, "-ffp-contract=off", source, "-lmimalloc", "-lm", "-o", output)


def build_rust(source: Path, output: Path) -> None:
    call("rustc", "--edition=2021", "-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=abort", source, "-o", output)


def build_ocaml(source: Path, output: Path) -> None:
    """ocamlopt writes beside its source, so it is given a copy."""
    call("ocamlopt", "-O3", shutil.copy(source, output.parent), "-o", output)


def build_haskell(source: Path, output: Path) -> None:
    call("ghc", "-v0", "-O2", "-outputdir", output.parent / "ghc", source, "-o", output)


@dataclass(frozen=True)
class Peer:
    name: str
    compiler: str
    source: str
    build: Callable[[Path, Path], None]


PEERS = [
    Peer(BASELINE, "clang-22", "main.c", build_c),
    Peer("Rust", "rustc", "main.rs", build_rust),
    Peer("OCaml", "ocamlopt", "main.ml", build_ocaml),
    Peer("GHC", "ghc", "Main.hs", build_haskell),
]


def build_peer(build: Callable[[Path, Path], None], source: Path, output: Path) -> Path:
    newest = max(path.stat().st_mtime for path in [Path(__file__), *source.parent.glob(f"*{source.suffix}")])
    if not output.exists() or output.stat().st_mtime < newest:
        build(source, output)
    return output


def build_cinch(cinch: Path, text: str, output: Path) -> Path:
    source = output.with_suffix(".cinch")
    source.write_text(text)
    call(cinch, "build", source, "-O2", "-o", output)
    return output


def build_versions(benchmark: Benchmark, cinch: Path, peers: list[Peer], folder: Path) -> dict[str, Path]:
    """Each version's executable, by the version's name."""
    folder.mkdir(parents=True, exist_ok=True)
    text = (benchmark.folder / "Main.cinch").read_text()
    versions = {CINCH: build_cinch(cinch, text, folder / CINCH)}
    for peer in peers:
        if (source := benchmark.folder / peer.source).exists():
            versions[peer.name] = build_peer(peer.build, source, folder / peer.name)
    if benchmark.is_about_weights:
        versions["Cinch, no weights"] = build_cinch(cinch, hints.without_weights(text), folder / "unweighted")
        versions["Cinch, wrong weights"] = build_cinch(cinch, hints.with_wrong_weights(text), folder / "wrong")
    for source in sorted(benchmark.folder.glob("main_*.c")):
        versions[f"C, {source.stem.removeprefix('main_')}"] = build_peer(build_c, source, folder / source.stem)
    return versions
