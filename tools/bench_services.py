"""Measures the grep beside ripgrep, and the key-value server beside one in C. These times are on the clock."""

import http.client
import random
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tools.bench_examples import vocabulary
from tools.common import BUILD, ROOT, ToolError, call
from tools.table import Table, row

FOLDER = BUILD / "bench" / "services"
PATTERNS = {"a rare string": "needle in the hay", "a common one": "qu"}
MANY_CONNECTIONS, MANY_REQUESTS = 1000, 1_000_000
SETTLING, LONGEST_LOAD = 3, 30  # Seconds.
ROOMY = ["prlimit", f"--nofile={2 * MANY_CONNECTIONS}"]


def write_tree(tree: Path) -> None:
    """10,000 files and about 200 MB, in which most files are small and most bytes are in large ones."""
    generator = random.Random(1)
    words = vocabulary(generator)
    lines = [" ".join(generator.choices(words, k=generator.randint(0, 12))) + "\n" for _ in range(50_000)]
    lines[0] = f"a {PATTERNS['a rare string']}\n"
    shutil.rmtree(tree, ignore_errors=True)
    for i in range(10_000):
        path = tree / f"{i // 500}/{i // 25}/{i}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(generator.choices(lines, k=int(generator.lognormvariate(5.3, 1.4)))))


def search(command: list[str | Path]) -> tuple[float, list[bytes]]:
    with (FOLDER / "found").open("w+b") as found:
        start = time.perf_counter()
        subprocess.run(command, stdout=found, check=True, cwd=FOLDER)
        seconds = time.perf_counter() - start
        found.seek(0)
        return seconds, sorted(found)


def bench_grep(cinch: Path, runs: int) -> Table:
    call(cinch, "build", ROOT / "examples/grep/Main.cinch", "-o", FOLDER / "grep")
    write_tree(FOLDER / "tree")
    rows = [["10,000 files", "Cinch, s", "to ripgrep"]]
    for name, pattern in PATTERNS.items():
        ours, theirs = [], []
        for _ in range(runs):
            our_seconds, our_lines = search([FOLDER / "grep", pattern, "tree"])
            their_seconds, their_lines = search(["rg", "--no-config", "-uu", "-nF", pattern, "tree"])
            if our_lines != their_lines:
                raise ToolError(f"examples/grep and ripgrep disagree on `{pattern}`")
            ours.append(our_seconds)
            theirs.append(their_seconds)
        rows.append(row(name, min(ours), min(ours) / min(theirs)))
    return Table("The grep", rows)


@contextmanager
def serving(program: Path) -> Iterator[tuple[int, str]]:
    """Gives the process, and the address of a value of 100 bytes."""
    with subprocess.Popen([*ROOMY, program, "--port=0"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            address = server.stdout.readline().split()[-1]
            client = http.client.HTTPConnection(address)
            client.request("PUT", "/key", "v" * 100)
            client.getresponse().read()
            client.close()
            yield server.pid, f"http://{address}/key"
        finally:
            server.terminate()


def load(url: str, connections: int, seconds: int) -> tuple[int, float]:
    """How many requests were answered, and how many a second."""
    report = subprocess.check_output([*ROOMY, "wrk", "-t1", f"-c{connections}", f"-d{seconds}", url], text=True)
    found = re.search(r"(?s)(\d+) requests in.*Requests/sec:\s*([\d.]+)", report)
    if not found or re.search(r"Non-2xx|(connect|read|write) [1-9]", report):
        raise ToolError(f"the server failed some requests:\n{report}")
    return int(found[1]), float(found[2])


def peak_mebibytes(process: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    assert found
    return int(found[1]) / 1024


def bench_server(cinch: Path, runs: int) -> list[Table]:
    ours, theirs = FOLDER / "kv", FOLDER / "kv-c"
    call(cinch, "build", ROOT / "examples/kv/Main.cinch", "-o", ours)
    call("clang-22", "-O2", ROOT / "bench/kv/server.c", "-lmimalloc", "-o", theirs)
    speeds = [["connections", "Cinch, thousands of requests a second", "time to C"]]
    for connections in 50, MANY_CONNECTIONS:
        with serving(ours) as (_, our_url), serving(theirs) as (_, their_url):
            rounds = [[load(url, connections, 1)[1] for url in (our_url, their_url)] for _ in range(runs)]
        our_rate, their_rate = (max(rates) for rates in zip(*rounds, strict=True))
        speeds.append(row(f"{connections:,}", our_rate / 1000, their_rate / our_rate))
    seconds = min(LONGEST_LOAD, SETTLING + round(1.25 * MANY_REQUESTS / our_rate))
    with serving(ours) as (process, url), ThreadPoolExecutor() as pool:
        loading = pool.submit(load, url, MANY_CONNECTIONS, seconds)
        time.sleep(SETTLING)
        before, answered = peak_mebibytes(process), loading.result()[0]
        memory = row(f"{MANY_CONNECTIONS:,}", before, peak_mebibytes(process), answered / 1e6)
    heading = ["connections", f"peak after {SETTLING} s, MiB", "at the end", "millions of requests"]
    return [Table("The server", speeds), Table("The server's memory", [heading, memory])]


def bench_services(cinch: Path, runs: int) -> list[Table]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    return [bench_grep(cinch, runs), *bench_server(cinch, runs)]
