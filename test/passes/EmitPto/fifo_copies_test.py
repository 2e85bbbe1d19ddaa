# RUN: python %s
"""The copies that FIFOs expand to are printed in forms that ptoas takes, and still give the right numbers."""

import re

import dataflow as d
import harness
import numpy as np
from numpy.testing import assert_array_equal


def run_printed(source, arguments, version):
    printed = harness.compile_kernel(source, "--emit", "pto", "--ptoas-version", version).passes().stdout
    return printed, harness.run(printed, "--as-written", save=["out"], **arguments).passes()["out"]


def doubling(source, type, valid=None):
    takes = d.take(source, "a", type, valid=valid) + d.make("out", "b", type, valid=valid)
    return takes + d.op("tadd", "b", type, "a", "a") + d.free(source) + d.send("out")


def test_no_view_has_the_constant_size_zero():
    tile, arguments = d.tile("vec", "8x16", "pad=1"), {"x": d.numbers(8, 16), "out": d.blank(8, 16), "n": 9}
    ends = d.fill("in", 1, "x", 0, 0, 8, 16) + d.drain("out", 1, "out", 0, 0, 8, 16)
    body = doubling("in", tile).replace("(Consume, 1) :", "(Consume, 1) valid [%c0, %n] :")
    fifos = [f"@in gm -> vector : {tile}", f"@out vector -> gm : {tile}"]
    printed, out = run_printed(d.kernel(fifos, arguments, ends, body), arguments, "0.60")
    assert not re.search(r"sizes = \[%c0,", printed), printed
    assert_array_equal(out, np.zeros((8, 16)))


def test_a_link_within_ub_needs_no_textract_for_the_old_ptoas():
    x = d.numbers(16, 32)
    for (rows, cols), options in (((8, 32), ()), ((8, 16), ()), ((8, 16), ("valid=?x?",))):
        piece, across = d.tile("vec", f"{rows}x{cols}", *options), 32 // cols
        fifos = [f"@in gm -> vector : {d.tile('vec', '16x32', *options)}", f"@piece vector -> vector : {piece}"]
        fifos += ["link @in -> @piece", f"@out vector -> gm : {piece}"]
        ends = d.fill("in", 1, "x", 0, 0, "n" if options else 16, 32)
        height = f"min(n - o // {across} * 8, 8)" if options else 8
        ends += d.drain("out", 2 * across, "out", f"o // {across} * 8", f"o % {across} * {cols}", height, cols)
        arguments = {"x": x, "out": d.blank(16, 32), "n": 13 if options else 16}
        source = d.kernel(fifos, arguments, ends, d.loop(2 * across, doubling("piece", piece)))
        printed, out = run_printed(source, arguments, "0.27")
        assert "textract" not in printed, printed
        assert_array_equal(out, np.vstack([2 * x[: arguments["n"]], d.blank(16 - arguments["n"], 32)]))


harness.run_tests(globals())
