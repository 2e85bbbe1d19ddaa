"""Gives `sluice` damaged kernels, bytecode, .npy files, command lines and C++. It must not crash or hang.

Build //test/fuzz:all first. A trial depends only on its seed and on the sound kernels.
"""

import argparse
import random
import re
import shlex
import sys
from collections import Counter
from pathlib import Path

from server import Server, Trial, convert
from trials import KINDS


def read_kernels(server, paths):
    """Each part of each file, without comments; also lowered, and in the generic form, which skips our parsers."""
    files = [file for path in paths for file in sorted(path.rglob("*")) if file.suffix in (".mlir", ".pto")]
    kernels = []
    for part in (part for file in files for part in file.read_text().split("// -----")):
        text = re.sub(r"(?m)^\s*//.*\n|^\n", "", part)
        lowered = server.run(Trial(["compile", "k.mlir", "--emit=pto"], {"k.mlir": text.encode()}))
        # Damage to a kernel that was refused anyway seldom gets far.
        kernels += [text] if lowered.status else [text] * 4 + [lowered.output.decode()]
        if not lowered.status:
            kernels.append(convert(text, "--mlir-print-op-generic").decode())
    return kernels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("folders", type=Path, nargs="+", help="where the sound kernels are")
    parser.add_argument("--keep", type=Path, help="a folder for the files, the command and the log of each failure")
    options = parser.parse_args()

    server = Server()
    sound = read_kernels(server, options.folders)
    tally, failures = Counter(), 0
    for seed in range(options.first, options.first + options.count):
        rng = random.Random(seed)
        [make] = rng.choices(list(KINDS), list(KINDS.values()))
        trial = make(rng, sound)
        reply = server.run(trial)
        tally[f"{make.__name__}: {reply.failure or ('refused' if reply.status else 'taken')}"] += 1
        if not reply.failure:
            continue
        failures += 1
        print(f"seed {seed} {reply.failure}", flush=True)
        if options.keep:
            command = shlex.join(["sluice", *trial.arguments]).encode(errors="surrogateescape")
            Trial([], trial.files | {"command": command, "log": reply.log.encode()}).write(options.keep / str(seed))
    for outcome, count in sorted(tally.items()):
        print(f"{count:7} {outcome}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
