"""Tests the compiler on random kernels. Build //test/random:sluice-trials first.

    fuzz.py run 0 1000        lowers and runs the kernels of seeds 0 to 999, and compares them with their unlowered runs
    fuzz.py print 17          prints the kernel of a seed
    fuzz.py shrink 17         prints the smallest kernel found that fails in the same way

With --broken, each kernel has a mistake in its protocol, and the proof's verdict is compared with unlowered runs.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1] / "support"))

from driver import Driver  # noqa: E402
from generator import Choices, break_protocol, generate, shrink  # noqa: E402

#: Where a proved kernel is run, besides its own launch.
LAUNCHES = ["--blocks 1 n=0 m=0", "--blocks 1 n=1 m=2", "--blocks 2 n=5 m=1", "--blocks 3 n=4 m=4"]
PROTOCOL_FAULT = re.compile(r"error: (deadlock|flag): |error: .*after (its|it was) release")


class Outcome(NamedTuple):
    summary: str
    is_failure: bool = False
    log: str = ""


def failure(reply, summary=None):
    return Outcome(summary or f"{reply.stage}: {reply.first_error}", True, reply.log)


def judge_valid(driver, kernel):
    reply = driver.ask("compare", kernel.text, kernel.launch)
    if reply.stage == "fine" and "goes direct" in reply.log:
        return Outcome("same bits, with direct paths")
    if reply.stage == "parse" and "left tiles lie column by column" in reply.log:
        return Outcome("has a window that the target's layout breaks up")
    if reply.stage == "emission" and "copy the window to a tile of its own" in reply.log:
        return Outcome("has a window that the target's pto-isa misreads")
    if reply.stage == "fine" and "hand-written flags or pipes" in reply.log:
        return Outcome("same bits, with hand-written pipes")
    if reply.stage == "fine":
        return Outcome("same bits, but undecided" if "cannot prove" in reply.log else "same bits")
    if reply.stage == "lowering" and '"pipe": ptoas 0.27' in reply.log:
        return Outcome("has a pipe that ptoas 0.27 lacks")
    if reply.stage == "lowering" and reply.first_error.startswith("out of") and not kernel.must_fit:
        return Outcome("too large")
    return failure(reply)


def judge_broken(driver, kernel):
    verdict = driver.ask("prove", kernel.text)
    if verdict.stage == "parse":
        return Outcome("refused by the verifier")
    if verdict.stage == "proof":
        launch = re.search(r"to reproduce: .*(--blocks.*)", verdict.log)[1]
        replay = driver.ask("check", kernel.text, launch)
        return Outcome("refuted") if PROTOCOL_FAULT.search(replay.log) else failure(verdict, "refuted, but runs")
    if verdict.stage != "fine":
        return failure(verdict)
    if "cannot prove" in verdict.log:
        return Outcome("undecided")
    for launch in [kernel.launch, *LAUNCHES]:
        if PROTOCOL_FAULT.search((run := driver.ask("check", kernel.text, launch)).log):
            return failure(run, f"proved, but fails with {launch}")
    return Outcome("proved")


def make(choices, options):
    # A5 has no slot pipes, and the proof does not cover hand-written ones.
    kernel = generate(choices, has_pipes=options.target != "a5" and not options.broken)
    kernel = kernel._replace(launch=kernel.launch + " --tile-pipes" * options.tile_pipes)
    return break_protocol(kernel, choices) if options.broken else kernel


def judge(driver, kernel, broken):
    return (judge_broken if broken else judge_valid)(driver, kernel) if kernel else Outcome("no FIFO")


def run(seeds, options):
    driver, tally, failures = Driver(options.target), Counter(), 0
    for seed in seeds:
        outcome = judge(driver, make(Choices(seed), options), options.broken)
        tally[outcome.summary] += 1
        if outcome.is_failure:
            failures += 1
            print(f"seed {seed}: {outcome.summary}", flush=True)
    for summary, count in tally.most_common():
        print(f"{count:7} {summary}")
    return int(failures > 0)


def print_shrunk(options):
    driver, choices, sizes, broken = Driver(options.target), Choices(options.seed), {}, options.broken
    wanted = judge(driver, make(choices, options), broken).summary

    def measure(record):
        kernel = make(Choices(record), options)
        if kernel not in sizes:
            sizes[kernel] = (
                kernel.text.count("\n") if kernel and judge(driver, kernel, broken).summary == wanted else None
            )
        return sizes[kernel]

    kernel = make(Choices(shrink(choices.record, measure)), options)
    print(kernel, end="")
    # The log of the text as printed has the right line numbers.
    print(wanted, judge(driver, kernel._replace(text=str(kernel)), broken).log, sep="\n", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["run", "print", "shrink"])
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int, nargs="?", default=1)
    parser.add_argument("--broken", action="store_true")
    parser.add_argument("--tile-pipes", action="store_true", help="lower FIFOs that are pipes as for ptoas 0.27")
    parser.add_argument("--target", default="a3")
    options = parser.parse_args()
    if options.command == "run":
        return run(range(options.seed, options.seed + options.count), options)
    if options.command == "print":
        return print(make(Choices(options.seed), options), end="")
    return print_shrunk(options)


if __name__ == "__main__":
    sys.exit(main())
