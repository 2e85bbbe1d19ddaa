# RUN: python %s
"""Random FIFO kernels give the same bits as Ascend C as they do as tile ops, on A3 and A5 in turn."""

import re

import harness
from generator import Choices, generate

compared = 0
for seed in range(600, 660):
    kernel = generate(Choices(seed), has_pipes=False)
    text = kernel.text
    entry = text[: text.index("pto.entry")].rpartition("func.func")[2]
    names = re.findall(r"%(\w+): !pto.ptr", entry)
    options = [*kernel.launch.split(), "--target", ["a3", "a5"][seed % 2]]
    tile_ops = harness.run(text, *options, save=names)
    if "error: out of" in tile_ops.stderr and not kernel.must_fit:
        continue
    # The generator cuts left tiles as A3 lays them out.
    if "on a5 the fractals of left tiles lie column by column" in tile_ops.stderr:
        continue
    calls = harness.run(text, *options, "--emit", "ascendc", save=names).passes()
    assert all(calls[name].tobytes() == tile_ops[name].tobytes() for name in names), f"seed {seed}"
    compared += 1
assert compared >= 50
