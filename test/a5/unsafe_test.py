# RUN: python %s
"""Forms that pto-isa gets wrong on A5 are refused there, and only there."""

import harness
from snippets import kernel


def tile(name, kind):
    return f"%{name} = pto.alloc_tile : !pto.tile_buf<vec, {kind}>\n"


def apply(op, sources, dst, scalar=""):
    names = "abc"[: len(sources)]
    operands = ", ".join([f"%{name}" for name in names] + ["%k"] * bool(scalar))
    types = ", ".join([f"!pto.tile_buf<vec, {kind}>" for kind in sources] + [scalar] * bool(scalar))
    lines = [*map(tile, names, sources), tile("d", dst), "%k = arith.constant 3 : i32\n"]
    return "".join(lines) + f"pto.{op} ins({operands} : {types}) outs(%d : !pto.tile_buf<vec, {dst}>)\n"


COLUMN = "8x1xf32, blayout=col_major"
for body, reason in [
    (apply("tdivs", ["8x8xi32"], "8x8xi32", "i32"), "divides integers"),
    (apply("tconcat", ["8x32xi8", "8x32xi8"], "8x64xi8"), "8 bits"),
    (apply("ttri", [], "8x8xf32", "i32"), "whole repeats"),
    (apply("tdequant", ["8x96xi8", COLUMN, COLUMN], "8x96xf32"), "one mask"),
    (apply("tfillpad", ["8x8xf32"], "8x8xf32, valid=4x8, pad=1"), "as many valid rows"),
    (apply("trowexpandsub", [COLUMN, "8x8xf32, valid=8x1"], "8x8xf32, valid=8x1"), "operands apart"),
    (apply("trowexpandadd", ["8x16xf32, valid=8x8", COLUMN], "8x8xf32"), "result's pitch"),
]:
    harness.compile_kernel(kernel(body), "--target", "a3").passes()
    harness.compile_kernel(kernel(body), "--target", "a5").fails(None, "is not safe on A5", reason)

# These would fail a static_assert.
large = kernel(apply("ttrans", ["288x256xi8"], "256x288xi8"))
harness.compile_kernel(large, "--target", "a5").fails(None, "at most 65536 elements", at="pto.ttrans")
WORDS = "16x16xi16, blayout=col_major, slayout=row_major>"
insert = f"""%a = pto.alloc_tile : !pto.tile_buf<vec, {WORDS}
%d = pto.alloc_tile addr = %at0 : !pto.tile_buf<mat, {WORDS}
pto.tinsert ins(%a, %c0, %c0 : !pto.tile_buf<vec, {WORDS}, index, index) outs(%d : !pto.tile_buf<mat, {WORDS})
"""
harness.compile_kernel(kernel(insert), "--target", "a5").fails(None, "from vec to mat, not 'i16'", at="pto.tinsert")
