# RUN: python %s
"""An op that writes part of a tile keeps the rest, whatever the tile's valid extents are."""

import numpy as np
from harness import run_tests
from kit import Kernel, X, alloc, load, loop, op, section, square, store

OPEN = "pto.tile_buf<vec, 16x16xf32, valid=?x?>"
OPEN_MAT = "pto.tile_buf<mat, 16x16xf32, valid=?x?, blayout=col_major, slayout=row_major>"
ROWS = "!pto.partition_tensor_view<?x16xf32>"
TOP = np.arange(16)[:, None] < 8


def _open(name, rows="%c16", type=OPEN):
    return f"%{name} = pto.alloc_tile valid_row = {rows} valid_col = %c16 : !{type}"


def _load_top(name, rows="%n", type=OPEN):
    """The first rows of X[1]."""
    return [
        f"%{name}_top = pto.partition_view %x_gm, offsets = [%c16, %c0], sizes = [{rows}, %c16] : !gm -> {ROWS}",
        f"pto.tload ins(%{name}_top : {ROWS}) outs(%{name} : !{type})",
    ]


def test_ops_that_follow_a_smaller_input():
    row, col = np.indices((16, 16))
    for name, written, values in (
        ("tmov", TOP, X[1]),
        ("ttrans", col < 8, X[1].T),
        ("trowmax", TOP & (col == 0), X[1].max(axis=1, keepdims=True)),
        ("tcolmax", row == 0, X[1, :8].max(axis=0)),
    ):
        start = [_open("a"), _open("b", "%n"), load("a", 0, OPEN), _load_top("b")]
        kernel = Kernel(start, op(name, "a", "b", type=OPEN), store("a", 0, OPEN))
        kernel.compute([np.where(written, values, X[0])], 8)


def test_each_trip_writes_less_than_the_one_before():
    shrink = ["%rows = arith.subi %c16, %i : index", _open("b", "%rows"), _load_top("b", "%rows")]
    body = [shrink, op("tmov", "a", "b", type=OPEN), store("a", "i", OPEN)]
    Kernel(_open("a"), loop("i", "n", body)).compute([X[1]] * 5, 5)


def _square_and_store(mat):
    lines = square("c", "m")
    return [alloc("c", type="acc"), [line.replace("!mat", f"!{mat}") for line in lines], store("c", 0, "acc")]


def test_a_ragged_load_over_a_cleared_tile():
    """The fill writes all of the tile, and the move to L0 reads all of it."""
    clear = ["%zero = arith.constant 0.0 : f32", f"pto.texpands ins(%zero : f32) outs(%m : !{OPEN_MAT})"]
    body = [_open("m", "%n", OPEN_MAT), clear, _load_top("m", type=OPEN_MAT), _square_and_store(OPEN_MAT)]
    Kernel(section("cube", body)).compute([(TOP * X[1]) @ (TOP * X[1])], 8)


def test_a_load_into_fractals_follows_its_view():
    body = [_open("m", type=OPEN_MAT), load("m", 0, OPEN_MAT), _load_top("m", type=OPEN_MAT)]
    mixed = np.where(TOP, X[1], X[0])
    Kernel(section("cube", body, _square_and_store(OPEN_MAT))).compute([mixed @ mixed], 8)


def test_a_tile_that_is_written_alike_in_each_trip_still_gets_copies():
    body = [op("tmov", "a", "b", type=OPEN), store("a", "i", OPEN)]
    kernel = Kernel(_open("a"), _open("b", "%n"), _load_top("b"), loop("i", 5, body))
    kernel.compute([X[1]] * 5, 16)
    assert "set_flag_dyn[<PIPE_MTE3>, <PIPE_V>" in kernel.lower()


run_tests(globals())
