"""How fast the tools are, in CPU time of the whole process, and against ptoas if it is on PATH."""

import argparse
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import scaling
from common import ToolError, print_table

EXAMPLES = Path(__file__).parent.parent / "examples"
# A short run is noisy, so it is repeated and the fastest counts.
REPEATS = 3
LONG_SECONDS = 2.0


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    # Whether the program ended before its limit.
    finished: bool = True


def _run_once(words: list[str], limit: int) -> Usage:
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors)
        # Setting this in the child would take a fork, whose 2 ms would count as the program's.
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit, limit + 1))
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        seconds = used.ru_utime + used.ru_stime
        stopped = process.returncode == -signal.SIGXCPU or (process.returncode != 0 and seconds > 0.9 * limit)
        if process.returncode and not stopped:
            errors.seek(0)
            raise ToolError(f"{' '.join(words)} exited with {process.returncode}:\n{errors.read()}")
    return Usage(seconds, used.ru_maxrss * 1024 / 1e6, finished=not stopped)


@dataclass(frozen=True)
class Bench:
    limit: int
    with_ptoas: bool

    def time(self, *command: object) -> Usage:
        words = [str(word) for word in command]
        runs = [_run_once(words, self.limit)]
        while len(runs) < REPEATS and runs[0].finished and runs[0].seconds < LONG_SECONDS:
            runs.append(_run_once(words, self.limit))
        return min(runs, key=lambda run: run.seconds)

    def time_ours(self, *command: object) -> Usage:
        usage = self.time(*command)
        if not usage.finished:
            raise ToolError(f"{' '.join(map(str, command))} took over {self.limit} s")
        return usage

    def time_ptoas(self, path: Path) -> Usage:
        level = ["--pto-level=level3"] if "alloc_tile addr" in path.read_text() else []
        return self.time("ptoas", path, "--enable-insert-sync", *level)


def time_kernels(bench: Bench, places: list[Path]) -> None:
    paths = [path for place in places for path in (sorted(place.rglob("*.pto")) if place.is_dir() else [place])]

    def time_all(time: Callable[[Path], Usage]) -> dict[Path, float]:
        seconds = {}
        for path in paths:
            try:
                seconds[path] = time(path).seconds
            except ToolError:
                continue
        return seconds

    times = {"sluice compile": time_all(lambda path: bench.time_ours("sluice", "compile", path))}
    if bench.with_ptoas:
        times["ptoas"] = time_all(bench.time_ptoas)
    shared = [path for path in paths if all(path in seconds for seconds in times.values())]
    if not shared:
        raise ToolError(f"none of the {len(paths)} .pto files given was compiled by {' and '.join(times)}")
    rows = []
    for tool, seconds in times.items():
        milliseconds = [1000 * seconds[path] for path in shared]
        rows.append([tool, str(len(seconds)), f"{median(milliseconds):.1f}", f"{max(milliseconds):.1f}"])
    title = f"Compiling {len(paths)} kernels, with times over the {len(shared)} that every tool takes:"
    print_table(title, ["Tool", "Compiled", "Median ms", "Longest ms"], rows)
    if bench.with_ptoas:
        gains = {path: times["ptoas"][path] / times["sluice compile"][path] for path in shared}
        least = min(gains, key=gains.__getitem__)
        print(f"Speed-up: median {median(gains.values()):.1f}, least {gains[least]:.1f} ({least.name}); ", end="")
        print(f"{sum(gain < 2 for gain in gains.values())} are under 2.\n")


def time_scaling(bench: Bench, ops: int) -> None:
    header = ["Shape", "Tool", f"{ops:,} ops, s", f"{10 * ops:,} ops, s", "Growth", "Peak MB"]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in scaling.SHAPES:
            paths = [Path(folder) / "short.pto", Path(folder) / "long.pto"]
            for path, length in zip(paths, (ops, 10 * ops), strict=True):
                path.write_text(scaling.write_kernel(shape, length))
            usages = {
                "sluice compile": [bench.time_ours("sluice", "compile", path) for path in paths],
                "sluice-opt": [bench.time_ours("sluice-opt", "--sluice-pipeline", path) for path in paths],
            }
            if bench.with_ptoas:
                first = bench.time_ptoas(paths[0])
                usages["ptoas"] = [first, bench.time_ptoas(paths[1]) if first.finished else first]
            for tool, (short, long) in usages.items():
                seconds = [f"{run.seconds:.3f}" if run.finished else f"over {run.seconds:.0f}" for run in (short, long)]
                rest = [f"{long.seconds / short.seconds:.1f}", f"{long.megabytes:,.0f}"] if long.finished else ["", ""]
                rows.append([shape, tool, *seconds, *rest])
    print_table("Compiling long kernels:", header, rows, text_columns=2)


@dataclass(frozen=True)
class Simulation:
    command: str
    kernel: str
    # The first size is the one that grows tenfold.
    sizes: dict[str, int]
    # Per unit of the first size: two for each multiply-add, and one for each element of each vector op.
    flops: int


MATMUL = {"m": 1024, "n": 1024, "k": 1024}
SIMULATIONS = [
    Simulation("run", "matmul_bias_relu", MATMUL, 2 * 1024 * 1024),
    Simulation("run --emit pto-cpp", "matmul_bias_relu", MATMUL, 2 * 1024 * 1024),
    Simulation("check", "matmul_bias_relu", MATMUL, 0),
    Simulation("run", "attention", {"q_len": 512, "kv_len": 4096}, (4 * 128 + 8) * 4096),
    Simulation("run", "row_softmax", {"m": 2048, "n": 1024}, 5 * 1024),
    Simulation("check", "row_softmax", {"m": 2048, "n": 1024}, 0),
    Simulation("run --emit pto-cpp", "row_softmax", {"m": 2048, "n": 1024}, 5 * 1024),
    Simulation("run --emit ascendc", "row_softmax", {"m": 2048, "n": 1024}, 5 * 1024),
    Simulation("run", "rope", {"tokens": 2000, "heads": 8}, 0),
]


def time_simulator(bench: Bench) -> None:
    rows = []
    for job in SIMULATIONS:
        (name, size), *others = job.sizes.items()
        fixed = [f"{other}={value}" for other, value in others]
        command = ["sluice", *job.command.split(), EXAMPLES / f"{job.kernel}.mlir", *fixed]
        small, large = (bench.time_ours(*command, f"{name}={factor * size}") for factor in (1, 10))
        rate = f"{10 * size * job.flops / large.seconds / 1e9:.1f}" if job.flops else ""
        rows.append([f"`{job.command}`", job.kernel, " ".join([f"{name}={size}", *fixed])])
        rows[-1] += [f"{small.seconds:.3f}", f"{large.seconds:.3f}", f"{large.seconds / small.seconds:.1f}"]
        rows[-1] += [rate, f"{large.megabytes:,.0f}"]
    header = ["Command", "Kernel", "Size", "s", "Tenfold, s", "Growth", "GFLOP/s", "Peak MB"]
    print_table("Simulating, with rate and memory at ten times the first size:", header, rows, text_columns=3)


def main() -> None:
    parts = ["scaling", "simulator"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=Path, metavar="PATH", help=".pto files, or folders, to compile")
    parser.add_argument("--only", choices=["kernels", *parts], help="run one part")
    parser.add_argument("--ops", type=int, default=1000, help="the length of the shorter kernels (default: 1000)")
    parser.add_argument("--limit", type=int, default=60, metavar="SECONDS", help="of CPU time per run (default: 60)")
    parser.add_argument("--no-ptoas", action="store_true", help="leave ptoas out, even if it is on PATH")
    arguments = parser.parse_args()
    if min(arguments.ops, arguments.limit) < 1:
        parser.error("--ops and --limit must be positive")
    if missing := [path for path in arguments.kernels if not path.exists()]:
        parser.error(f"there is no {missing[0]}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    bench = Bench(arguments.limit, not arguments.no_ptoas and shutil.which("ptoas") is not None)
    chosen = [arguments.only] if arguments.only else ["kernels"] * bool(arguments.kernels) + parts
    try:
        if "kernels" in chosen:
            time_kernels(bench, arguments.kernels)
        if "scaling" in chosen:
            time_scaling(bench, arguments.ops)
        if "simulator" in chosen:
            time_simulator(bench)
    except ToolError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
