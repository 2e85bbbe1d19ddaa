# RUN: python %s %examples
"""Modelled cycles: the costs of ops, and what overlaps."""

import sys
from pathlib import Path

from harness import run, run_tests
from snippets import add, barrier, flag, kernel, load, loop, signal, signalling, tiles, wait_signal

EXAMPLES = Path(sys.argv[1])
LOAD, ADD = 69, 42  # 4 KiB at 100.9 GiB/s and 1.85 GHz; 10 + 2 for each of 16 repeats.


def report(source, *options):
    return run(source, "--as-written", *options).passes().report


def test_pipes_agree_with_the_vendors_model():
    # Busy cycles from pto-isa's performance simulator: the cube's MTE2, MTE1, M and FIX, and a vector core's three.
    pipes = [("cube", pipe) for pipe in ("MTE2", "MTE1", "M", "FIX")] + [("vector 1", p) for p in ("MTE2", "V", "MTE3")]
    for name, sizes, cycles in (
        ("matmul_bias_relu", {"m": 512, "n": 512, "k": 512}, (53504, 24704, 33152, 12912, 9072, 6464, 4784)),
        ("attention", {"q_len": 128, "kv_len": 4096}, (40546, 20673, 33152, 51648, 35776, 67233, 5067)),
    ):
        ours = run(EXAMPLES / f"{name}.mlir", **sizes).passes().report
        loads = {(pipe["core"], pipe["pipe"]): pipe["cycles"] for pipe in ours["pipes"]}
        for pipe, theirs in zip(pipes, cycles, strict=True):
            assert abs(loads[pipe] / theirs - 1) < 0.02, (name, pipe, loads[pipe], theirs)
        assert ours["busiest_pipe_cycles"] == max(loads.values())


def test_a_compact_tile_costs_only_its_valid_fractals():
    def cycles(shape, compact):
        mat = f"!pto.tile_buf<mat, {shape}xf16, valid=20x40, blayout=col_major, slayout=row_major>"
        left = f"!pto.tile_buf<left, {shape}xf16, valid=20x40, slayout=row_major, compact={compact}>"
        body = tiles("a", kind=mat) + tiles("b", kind=left) + f"pto.tmov ins(%a : {mat}) outs(%b : {left})"
        return report(kernel(f"pto.section.cube {{\n{body}\n}}"))["busiest_pipe_cycles"]

    assert cycles("128x128", 1) == cycles("32x48", 0) < cycles("128x128", 0) / 10


def test_pipes_overlap_unless_they_wait():
    def trips(sync):
        return report(kernel(tiles("a", "b") + loop("%c100", load("a") + sync[0] + add("b", "b", "b") + sync[1])))

    free = trips((barrier("MTE2"), barrier("V")))
    assert free["busiest_pipe_cycles"] == 100 * LOAD and free["cycles"] < 105 * LOAD, free
    assert free["limit"]["kind"] == "work" and free["busiest_pipe"] == "vector 0 MTE2"
    for sync in ((flag("MTE2", "V"), flag("V", "MTE2")), (barrier("ALL"), barrier("ALL"))):
        serial = trips(sync)
        assert 100 * (LOAD + ADD) < serial["cycles"] < 110 * (LOAD + ADD), serial
        assert serial["limit"]["kind"] == "waits"
        assert serial["limit"]["ops"][0]["op"].startswith(("pto.wait_flag", "pto.barrier"))


def test_a_small_op_before_the_first_wait_does_not_make_filling_a_stall():
    loads = loop("%c4", load("a") + barrier("MTE2"))
    adds = loop("%c30", add("a", "a", "a") + barrier("V"))
    assert (
        report(kernel(tiles("a", "b") + add("b", "b", "b") + loads + flag("MTE2", "V") + adds))["limit"]["kind"]
        == "fill"
    )


def test_a_full_queue_holds_the_other_pipes():
    def cycles(loads):
        first = loop(f"%c{loads}", load("a") + barrier("MTE2"))
        return report(kernel(tiles("a", "b") + first + loop("%c200", add("b", "b", "b") + barrier("V"))))["cycles"]

    assert cycles(8) < 201 * (ADD + 1)
    assert cycles(48) > 200 * ADD + 39 * LOAD


def test_cross_core_latency():
    source = signalling(
        loop("%c10", signal("FIX", 0) + wait_signal(1)), loop("%c10", wait_signal(0) + signal("MTE3", 1))
    )
    assert report(source, "--cross-core-latency", 1000)["cycles"] - report(source)["cycles"] == 20 * 1000


def test_fitted_bandwidths():
    # 247.16 GiB/s * B / (30643 + B).
    assert report(kernel(tiles("a") + load("a")), "--bandwidths", "fitted")["busiest_pipe_cycles"] == 242


def test_blocks_beyond_the_chips_cores_queue():
    source = kernel(tiles("m", kind="!mat") + load("m", kind="!mat"))
    one, full, more = (report(source, "--blocks", blocks) for blocks in (1, 24, 49))
    assert one["cycles"] == full["cycles"] and more["cycles"] == 3 * one["cycles"]
    assert more["limit"]["kind"] == "blocks"


run_tests(globals())
