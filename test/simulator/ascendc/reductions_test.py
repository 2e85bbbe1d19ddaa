# RUN: env PYTHONPATH=%S/Inputs:%S/../../support python %s
"""Every call of the reduce family against numpy."""

import itertools

import harness
import numpy as np
from calls import ROWS, Calls

FOLDS = {"sum": (np.sum, 0), "max": (np.max, -np.inf), "min": (np.min, np.inf)}
FAMILY = [
    *itertools.product(["block_reduce", "whole_reduce"], FOLDS, ["l0", "l1"]),
    *itertools.product(["reduce"], FOLDS, ["l0", "l1", "l2"]),
    *[("pair_reduce", "sum", "l0"), ("pair_reduce", "sum", "l1"), ("repeat_reduce", "sum", "l0")],
]


def as_bits(indices):
    return np.asarray(indices, np.uint32).view(np.float32)


def test_worked_examples():
    k = Calls()
    source, rows = k.filled(ROWS, "f32"), ROWS.reshape(4, 64)
    every_other = 0x5555555555555555
    k.gives("block_reduce_sum_l0", source, ROWS.reshape(32, 8).sum(1), 4, 64, 1, 1, 8)
    k.gives("block_reduce_max_l1", source, ROWS.reshape(32, 8)[:, ::2].max(1), 4, every_other, 0, 1, 1, 8)
    # Every second block, and no result for those that the mask leaves out.
    k.gives("block_reduce_min_l0", source, ROWS.reshape(32, 8)[:6:2].min(1), 1, 24, 1, 2, 8)
    k.gives("pair_reduce_sum_l0", source, ROWS.reshape(128, 2).sum(1), 4, 64, 1, 1, 8)
    k.gives("whole_reduce_sum_l0", source, ROWS[:, :50].sum(1), 50, 2, 1, 1, 16)
    k.gives("repeat_reduce_sum_l0", source, [rows[0].sum(), 7, rows[1].sum()], 2, 64, 1, 1, 2, 8)
    greatest, where = rows.max(1), as_bits(rows.argmax(1))
    for order, expected in enumerate([np.c_[greatest, where], np.c_[where, greatest], greatest, where]):
        k.gives("whole_reduce_max_l0", source, expected, 64, 4, 1, 1, 8, options=f"{{order = {order} : i32}}")
    work = k.local("vec", 64, "f32")
    k.gives("reduce_sum_l2", source, ROWS.ravel()[:200].sum(), work, 200)
    k.gives("reduce_max_l1", source, ROWS[:, :64:2].max(), work, every_other, 0, 2, 16, 0)
    k.gives("reduce_min_l0", source, [ROWS.min(), as_bits([ROWS.argmin()])[0]], work, 64, 4, 8, 1)
    k.run("--as-written")


def draw_mask(random, form, lanes):
    """Which lanes are on, and the arguments that say so."""
    if form != "l1":
        count = int(random.integers(1, lanes + 1))
        return np.arange(lanes) < count, [count]
    on = random.random(lanes) < 0.6
    return on, np.packbits(np.pad(on, (0, 128 - lanes)), bitorder="little").view(np.int64).tolist()


def add_random_call(k, random, target, element, kind, fold, form):
    per_block, (function, identity) = {"f16": 16, "f32": 8}[element], FOLDS[fold]
    # Small whole numbers, whose sums are exact.
    blocks = random.integers(-5, 6, (64, per_block)) * (1 if fold == "sum" else random.integers(1, 99, (64, per_block)))
    source, (on, mask) = k.filled(blocks, element), draw_mask(random, form, 8 * per_block)
    repeats, gap, block_stride, stride = random.integers([1, 1, 1, 0], [4, 3, 3, 17]).tolist()
    block_stride = 1 if kind == "reduce" else block_stride
    lanes = blocks[np.arange(repeats)[:, None] * stride + np.arange(8) * block_stride].reshape(repeats, -1)
    values, call = np.where(on, lanes, identity), {"element": element, "size": 512}
    name = f"{kind}_{fold}_{form}"

    if kind == "reduce":
        count = int(random.integers(1, blocks.size))
        expected = function(blocks.ravel()[:count] if form == "l2" else values)
        arguments = [count] if form == "l2" else [*mask, repeats, stride]
        k.gives(name, source, expected, k.local("vec", 64, element), *arguments, *[0] * (fold != "sum"), **call)
        return
    width = {"pair_reduce": 2, "block_reduce": per_block}.get(kind, on.size)
    results = function(values.reshape(repeats, -1, width), 2)
    # Where no lane of a group is on, A5 writes the identity and A3 nothing.
    expected = np.full((repeats, gap, results.shape[1]), 7.0)
    expected[:, 0] = np.where(on.reshape(-1, width).any(1) | (target == "a5"), results, 7)
    arguments = {
        "whole_reduce": [*mask, repeats, gap, block_stride, stride],
        "repeat_reduce": [repeats, *mask, 1, block_stride, gap, stride],
    }.get(kind, [repeats, *mask, gap, block_stride, stride])
    only_value = "{order = 2 : i32}" * (kind == "whole_reduce" and fold != "sum")
    k.gives(name, source, expected, *arguments, options=only_value, **call)


def test_random_masks_and_strides():
    for seed, target, element in itertools.product(range(3), ["a3", "a5"], ["f16", "f32"]):
        k, random = Calls(), np.random.default_rng(seed)
        for call in FAMILY:
            add_random_call(k, random, target, element, *call)
        k.run("--as-written", "--target", target)


harness.run_tests(globals())
