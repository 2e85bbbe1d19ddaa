# RUN: python %s
"""Which arrays suit a kernel's views, as inputs and for --expect."""

import math
import tempfile

import numpy as np
from harness import check, run, run_tests


def kernel(*views):
    """Each view is its extents, its strides and perhaps an offset."""
    lines, numbers = [], {0}
    for index, (shape, strides, *offset) in enumerate(views):
        numbers |= {*shape, *strides, *offset}
        extents, steps = (", ".join(f"%c{number}" for number in part) for part in (shape, strides))
        lines += [
            f"%p{index} = pto.addptr %x, %c{sum(offset)} : !pto.ptr<f32> -> !pto.ptr<f32>",
            f"%v{index} = pto.make_tensor_view %p{index}, shape = [{extents}], strides = [{steps}]"
            f" : !pto.tensor_view<{'?x' * len(shape)}f32>",
        ]
    constants = [f"%c{number} = arith.constant {number} : index" for number in numbers]
    return "\n".join(["func.func @k(%x: !pto.ptr<f32>) {", *constants, *lines, "return }"])


def dense(*shape):
    return shape, [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def expecting(source, array, **arguments):
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, array)
        return run(source, "--expect", f"x={file.name}", **arguments)


def test_arrays_that_suit():
    for why, shape, *views in [
        ("the same", (6, 8), dense(6, 8)),
        ("flat", (48,), dense(6, 8)),
        ("a column", (48, 1), dense(6, 8)),
        ("axes of one element", (1, 6, 1, 8), dense(6, 8)),
        ("more rows", (9, 8), dense(6, 8)),
        ("a batch as one matrix", (2, 3, 8), dense(6, 8)),
        ("rows in parts", (6, 2, 4), dense(6, 8)),
        ("a matrix as a batch", (6, 8), dense(2, 3, 8)),
        ("merged batch, split heads", (2, 3, 8), dense(6, 2, 4)),
        ("a flat view", (8, 6), dense(48)),
        ("transposed on purpose", (8, 6), ((6, 8), (1, 6))),
        ("padded rows", (6, 10), ((6, 8), (10, 1))),
        ("every other row", (6, 8), ((3, 8), (16, 1))),
        ("every other column", (6, 8), ((6, 4), (8, 2))),
        ("one head", (2, 3, 2, 4), ((3, 4), (8, 1), 4)),
        ("a diagonal", (6, 6), ((6,), (7,))),
        ("a broadcast", (2, 4), ((6, 8), (0, 1))),
        ("sliding windows", (5, 5), ((6, 8), (2, 1))),
        ("one of two views", (4, 12), dense(6, 8), dense(4, 12)),
        ("flat pieces as tiles", (4, 12), dense(2, 8), (*dense(2, 8), 16), (*dense(2, 8), 32)),
    ]:
        assert check(kernel(*views), x=np.zeros(shape, "f4")).status == 0, why


def test_arrays_that_do_not():
    for shape, wanted, *views in [
        ((8, 6), "(6, 8)", dense(6, 8)),
        ((4, 16), "(16, 4)", dense(16, 4)),
        ((4, 12), "(6, 8)", dense(6, 8)),
        ((12, 16), "(6, 8)", dense(6, 8)),
        ((2, 8, 3), "(2, 3, 8)", dense(2, 3, 8)),
        ((3, 2, 8), "(2, 3, 8)", dense(2, 3, 8)),
        ((2, 8, 3), "(6, 8)", dense(6, 8)),
        ((6, 8), "(8, 6), transposed", ((6, 8), (1, 6))),
        ((6, 12), "(6, 10)", ((6, 8), (10, 1))),
        ((8, 6), "(6, 8)", dense(48), dense(6, 8)),
        ((2, 8, 3), "(3, 8)", dense(3, 8), (*dense(3, 8), 24)),
    ]:
        phrases = f"%x is viewed as an array of shape {wanted}, but", f"x.npy' has shape {shape};"
        check(kernel(*views), x=np.zeros(shape, "f4")).fails(None, *phrases, at="make_tensor_view")


def test_every_way_to_run_refuses_and_writes_nothing():
    for options in [], ["--unlowered"], ["--as-written"], ["--emit=pto"]:
        assert not run(kernel(dense(6, 8)), *options, x=np.zeros((8, 6), "f4")).fails(None, "is viewed as").report


def test_fortran_order_is_no_transposition():
    check(kernel(dense(6, 8)), x=np.zeros((6, 8), "f4", order="F")).passes()


def test_expected_shape():
    source, flat = kernel(dense(6, 8)), np.zeros(48, "f4")
    expecting(source, flat.reshape(2, 3, 8), x=flat).passes()
    expecting(source, flat.reshape(8, 6), x=flat).fails(None, "shape (6, 8), but", "has shape (8, 6)")


def test_expected_type():
    source, array = kernel(dense(6, 8)), np.arange(48, dtype="f4")
    for dtype in ["i1", "u8", "f2", "f8", ">f8", "g"]:
        expecting(source, array.astype(dtype), x=array).passes()
        expecting(source, array[::-1].astype(dtype), x=array).fails(None, "at [0], is 0 and not 47")


run_tests(globals())
