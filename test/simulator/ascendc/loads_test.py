# RUN: env PYTHONPATH=%S/Inputs:%S/../../support python %s
"""The LoadData family against numpy. What a load leaves in L0 is read back through a matmul."""

import harness
import numpy as np
from calls import Calls, faulty, skip

BLOCKS = {"i8": 32, "f16": 16, "f32": 8}


def in_fractals(matrix, block):
    return matrix.reshape(len(matrix), -1, block).transpose(1, 0, 2)


def expect_right(k, right, element, expected):
    """Multiplies a row of fractals, which lie in the same order on both chips, by the matrix in L0B."""
    (inner, n), left = expected.shape, k.local("left", 16 * len(expected), element)
    rows = np.random.default_rng(4).integers(-9, 9, (16, inner))
    source = k.filled(in_fractals(rows, BLOCKS[element]), element, "mat")
    k.call("load_data_2d", left, source, 0, inner // BLOCKS[element], 1, 0, 0, 0)
    k.multiply(left, right, "i32" if element == "i8" else "f32", (16, n, inner), rows @ expected)


def test_loads():
    k = Calls("cube")
    random = np.random.default_rng(2)
    fractals = random.integers(-9, 9, (8, 16, 16))
    source, left = k.filled(fractals, "f16", "mat"), k.local("left", 1024, "f16")
    # Two calls interleave their fractals. The second takes its own from GM.
    k.call("load_data_2d", left, source, 1, 2, 2, 1, 1, 0)
    second = skip(k, left, 256)
    k.call("load_data_2d", second, k.in_gm(k.pointer(fractals, "f16")), 4, 2, 3, 1, 0, 0)
    k.times_identity(left, "f16", np.block([[fractals[1].T, fractals[4]], [fractals[3].T, fractals[7]]]))

    squares = random.integers(-9, 9, (3, 32, 32))
    left = k.local("left", 2048, "i8")
    k.call("load_data_with_transpose", left, k.filled(squares, "i8", "mat"), 0, 2, 2, 0, 1, 0)
    k.times_identity(left, "i8", np.hstack([squares[0].T, squares[2].T]))

    halves = random.integers(-9, 9, (4, 16, 8))
    left = k.local("left", 256, "f32")
    k.call("load_data_with_transpose", left, k.filled(halves, "f32", "mat"), 1, 1, 1, 0, 0, 0)
    k.times_identity(left, "f32", np.hstack(halves[2:]).T)

    # With m = 1, the left operand is a plain row.
    left = k.local("left", 256, "f16")
    k.call("load_data_2d", left, source, 0, 1, 1, 0, 0, 0)
    k.times_identity(left, "f16", fractals[0, :2].reshape(1, 32))
    k.run("--as-written")


def test_loads_of_a5():
    k = Calls("cube")
    random = np.random.default_rng(3)

    # The rectangle of the vendor's example, and its transpose. L0A has the order of L1 here.
    matrix = random.integers(-9, 9, (80, 80))
    source = k.filled(in_fractals(matrix, 16), "f16", "mat")
    for transposes, expected in enumerate([matrix[32:64, 32:], matrix[32:64, 32:].T]):
        left = k.local("left", 1536, "f16")
        k.call("load_data_2d_v2", left, source, 2, 2, 2, 3, 5, len(expected) // 16, transposes)
        k.times_identity(left, "f16", expected)

    # The halves of each square of bytes are two fractals apart.
    halves, row = random.integers(-9, 9, (4, 16, 32)), random.integers(-9, 9, (16, 32))
    left, right = k.local("left", 512, "i8"), k.local("right", 2048, "i8")
    k.call("load_data_2d", left, k.filled(row, "i8", "mat"), 0, 1, 1, 0, 0, 0)
    k.call("load_data_with_transpose_v2", right, k.filled(halves, "i8", "mat"), 0, 2, 1, 1, 0, 1, 0)
    k.multiply(left, right, "i32", (16, 64, 32), row @ np.block([[halves[0], halves[1]], [halves[2], halves[3]]]))
    k.run("--as-written", "--target", "a5")


def test_paths_from_gm():
    fractals = np.random.default_rng(5).integers(-9, 9, (8, 16, 16))
    for target, walk, chosen in ("a3", (6, 2, 3, 0, 0, 1), [6, 3]), ("a5", (2, 2, 1, 0, 0, 0), [2, 3]):
        k = Calls("cube")
        in_gm, in_l1, right = (
            k.in_gm(k.pointer(fractals, "f16")),
            k.local("mat", 512, "f16"),
            k.local("right", 512, "f16"),
        )
        k.call("load_data_2d", in_l1, in_gm, *walk)
        k.call("load_data_2d", right, in_l1, 0, 2, 1, 0, 0, 0)
        expect_right(k, right, "f16", np.vstack(fractals[chosen].transpose(0, 2, 1)))
        if target == "a3":
            k.call("load_data_2d", right, in_gm, 1, 2, 4, 0, 0, 0)
        else:
            # Two strips of four fractals, and the second fractal of each.
            k.call("load_data_2d_v2", in_l1, in_gm, 1, 0, 1, 2, 4, 1, 0)
            k.call("load_data_2d_v2", right, in_l1, 0, 0, 1, 2, 1, 1, 0)
        expect_right(k, right, "f16", np.vstack([fractals[1].T, fractals[5].T]))
        k.run("--as-written", "--target", target)


def test_transposes_into_l0b():
    """A row of three squares in L1 becomes the right factor. Each is a repeat, from the second on."""
    for element, block in BLOCKS.items():
        side = max(block, 16)
        matrix, parts = np.random.default_rng(6).integers(-9, 9, (side, 3 * side)), 1 if element == "f16" else 2
        # The lines of L0B are columns, so only a square of f32 has its halves in different strips.
        dst_gaps = (0, 1) if element == "f32" else (parts - 1, 0)
        squares = matrix.reshape(side, 3, side).transpose(1, 0, 2)
        by_squares = np.array([in_fractals(square, block) for square in squares]).reshape(3, parts, -1)
        for target, name, layout, walk, src_gap in [
            ("a3", "load_data_with_transpose", by_squares, (1, 2, 1), []),
            ("a5", "load_data_with_transpose", by_squares, (1, 2, 1), []),
            ("a5", "load_data_with_transpose_v2", by_squares, (parts, 2, parts), [0]),
            # The first halves of all the squares, and then their second halves.
            ("a5", "load_data_with_transpose_v2", by_squares.transpose(1, 0, 2), (1, 2, 1), [2]),
        ]:
            k = Calls("cube")
            k.label, right = f"{name} {element} {walk} on {target}", k.local("right", 2 * side * side, element)
            k.call(name, right, k.filled(np.ascontiguousarray(layout), element, "mat"), *walk, *dst_gaps, *src_gap, 0)
            expect_right(k, right, element, matrix[:, side:])
            k.run("--as-written", "--target", target)


def test_rectangles_of_each_width():
    for element, block in BLOCKS.items():
        k, matrix = Calls("cube"), np.random.default_rng(7).integers(-9, 9, (64, 96))
        source, part = k.filled(in_fractals(matrix, block), element, "mat"), matrix[32:, 32:]
        for transposes, expected in enumerate([part.T, part]):
            right = k.local("right", part.size, element)
            k.call(
                "load_data_2d_v2", right, source, 2, 32 // block, 2, 64 // block, 4, expected.shape[1] // 16, transposes
            )
            expect_right(k, right, element, expected)
        k.run("--as-written", "--target", "a5")


def test_faults():
    def load(name, memory, *arguments, target="a3"):
        return faulty(lambda k, t: k.call(name, k.local(memory, 512, "f32"), t, *arguments), "cube", target)

    load("load_data_2d", "left", 0, 1, 1, 0, 1, 0).fails("bounds", "only 16-bit")
    load("load_data_2d_v2", "left", 0, 0, 1, 1, 1, 1, 0).fails("bounds", "only A5")
    load("load_data_with_transpose_v2", "right", 0, 1, 1, 0, 0, 0, 0).fails("bounds", "only A5")
    load("load_data_with_transpose", "left", 0, 1, 1, 0, 0, 0, target="a5").fails("bounds", "only into L0B")
    # Where the vendor's documents and headers disagree.
    load("load_data_with_transpose", "left", 0, 1, 1, 0, 0, 1).fails("bounds", "walks backwards only")
    load("load_data_2d", "left", 0, 2, 1, 1, 0, 0, target="a5").fails("bounds", "use LoadData2DParamsV2")
    load("load_data_2d", "left", 1, 1, 2, 0, 0, 0, target="a5").fails("bounds", "use LoadData2DParamsV2")


harness.run_tests(globals())
