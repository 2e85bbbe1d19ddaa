"""Kernels that pto-isa's device code would get wrong if each op were just its call. Each function builds one."""

import re

import builder
import numpy as np

builder.LAYOUTS["turned"] = "mat, {}, slayout=col_major"
ATOMIC = "{atomicType = #pto<atomic_type atomic_add>}"
CORNERS = []


def corner(*variants):
    """Each variant is a tuple of arguments."""

    def register(function):
        CORNERS.extend((function, arguments) for arguments in variants or [()])
        return function

    return register


def numbers(k, *shape):
    return k.random.integers(-4, 5, shape)


def first_columns(k, tile, cols):
    rows = tile.valid[0]
    kind = re.sub(r"\d+x\d+x(\w+), valid=\w+", rf"{rows}x{cols}x\1", tile.type)
    return k.define(
        f"pto.subview {tile.name}[{k.indices((0, 0))}] sizes [{rows}, {cols}] : {tile.type} -> {kind}", kind
    )


def strided(k, pointer, sizes, strides, dynamic=False):
    """A view of `sizes`. If `dynamic`, its strides other than 1 are arguments."""
    element = pointer.type.removeprefix("!pto.ptr<").removesuffix(">")
    strides = [k.argument(stride, "index") if dynamic and stride != 1 else stride for stride in strides]
    whole = f"!pto.tensor_view<{'?x' * len(sizes)}{element}>"
    layout = f"shape = [{k.indices(sizes)}], strides = [{k.indices(strides)}]"
    tensor = k.define(f"pto.make_tensor_view {pointer.name}, {layout} : {whole}", whole)
    kind = f"!pto.partition_tensor_view<{'x'.join(map(str, sizes))}x{element}>"
    window = f"offsets = [{k.indices([0] * len(sizes))}], sizes = [{k.indices(sizes)}]"
    return k.define(f"pto.partition_view {tensor.name}, {window} : {whole} -> {kind}", kind)


def offsets(sizes, strides):
    """Of a view's elements, as a matrix."""
    return np.tensordot(strides, np.indices(sizes), 1).reshape(-1, sizes[-1])


OVERLAPS = [((5, 20), (stride, 1), dynamic) for stride in (0, 7) for dynamic in (False, True)]
OVERLAPS += [((5, 20), (24, 1), True), ((2, 3, 20), (100, 7, 1), False)]


@corner(*OVERLAPS, ((20, 5), (1, 7), False))
def load_overlapping_lines(k, sizes, strides, dynamic):
    a, places = numbers(k, 200), offsets(sizes, strides)
    tile = k.empty(places.shape, "f32", "column" if strides[0] == 1 else "vec")
    k.op("tload", [strided(k, k.pointer(a, "f32"), sizes, strides, dynamic)], tile)
    k.expect(tile, a[places] if strides[0] != 1 else a[places].T.reshape(places.shape))


@corner(*[(*overlap, option) for overlap in OVERLAPS for option in ("", ATOMIC)])
def store_overlapping_lines(k, sizes, strides, dynamic, option):
    places, expected = offsets(sizes, strides), np.ones(200)
    a = numbers(k, *places.shape)
    for line, values in zip(places, a, strict=True):
        expected[line] = values + (expected[line] if option else 0)
    view = strided(k, k.output(expected, "f32", initial=1), sizes, strides, dynamic)
    k.op("tstore", [k.load(a, "f32")], view, after=option)


@corner(("mat", False), ("mat", True), ("turned", False))
def load_one_line_into_all_of_l1(k, layout, dynamic):
    a, b, strides = numbers(k, 32), numbers(k, 32, 16), (0, 1) if layout == "mat" else (1, 0)
    tile = k.empty((32, 32), "f16", layout)
    k.op("tload", [strided(k, k.pointer(a, "f16"), (32, 32), strides, dynamic)], tile)
    left = k.op("tmov", [tile], k.empty((32, 32), "f16", "left"))
    right = k.op("tmov", [k.load(b, "f16", "mat")], k.empty(b.shape, "f16", "right"))
    k.expect(k.op("tmatmul", [left, right], k.empty((32, 16), "f32", "acc")), a[offsets((32, 32), strides)] @ b)


@corner()
def load_rows_into_l1_that_start_inside_blocks(k):
    a, rows = numbers(k, 16, 16), numbers(k, 2, 19)
    tile = k.empty((2, 16), "f32", "row")
    k.op("tload", [strided(k, k.pointer(rows, "f32"), (2, 16), (19, 1))], tile)
    kind = "!pto.tile_buf<mat, 1x16xf32>"
    second = k.define(f"pto.subview {tile.name}[{k.indices((1, 0))}] sizes [1, 16] : {tile.type} -> {kind}", kind)
    factors = [k.op("tmov", [k.load(a, "f16", "mat")], k.empty(a.shape, "f16", side)) for side in ("left", "right")]
    bias = k.op("tmov", [second], k.empty((1, 16), "f32", "bias"))
    k.expect(k.op("tmatmul.bias", [*factors, bias], k.empty(a.shape, "f32", "acc")), a @ a + rows[1, :16])


@corner()
def fill_a_window(k):
    a = numbers(k, 4, 64)
    whole = k.load(a, "f32")
    k.op("texpands", [k.constant(9, "f32")], first_columns(k, whole, 16))
    k.expect(whole, np.where(np.arange(64) < 16, 9, a))


@corner(("vec",), ("column",))
def fill_a_ragged_tile(k, layout):
    k.expect(k.op("texpands", [k.constant(9, "f32")], k.empty((5, 11), "f32", layout)), np.full((5, 11), 9))


@corner((256, 16), (600, 8), (3, 2048))
def add_a_row(k, rows, cols):
    a, row = numbers(k, rows, cols), numbers(k, 1, cols)
    k.expect(k.op("tcolexpandadd", [k.load(a, "f32"), k.load(row, "f32")], k.empty(a.shape, "f32")), a + row)


@corner((False,), (True,))
def add_a_column_to_a_window_of_473_rows(k, dynamic):
    a, column = numbers(k, 480, 8), numbers(k, 473, 1)
    whole = k.load(a, "f32")
    kind = f"!pto.tile_buf<vec, 480x8xf32, valid={'?x?' if dynamic else '473x8'}>"
    valid = k.indices((k.argument(473, "index") if dynamic else 473, 8))
    place = f"{whole.name}[{k.indices((0, 0))}] sizes [480, 8] valid [{valid}]"
    part = k.define(f"pto.subview {place} : {whole.type} -> {kind}", kind)
    k.op("trowexpandadd", [part, k.load(column, "f32", "column", shape=(480, 1))], part)
    k.expect(whole, a + np.pad(column, [(0, 7), (0, 0)]))


@corner()
def add_blocks_from_a_window(k):
    a, blocks = numbers(k, 4, 32), numbers(k, 4, 24)
    ins = [k.load(a, "f32"), first_columns(k, k.load(blocks, "f32"), 8)]
    k.expect(k.op("trowexpandadd", ins, k.empty(a.shape, "f32")), a + np.tile(blocks[:, :8], 4))


@corner(("tabs",), ("tadds",))
def read_a_window_on_long_rows(k, name):
    a = numbers(k, 4, 2048)
    ins = [first_columns(k, k.load(a, "f32"), 128), *[k.constant(1, "f32")] * (name == "tadds")]
    k.expect(k.op(name, ins, k.empty((4, 128), "f32")), abs(a[:, :128]) if name == "tabs" else a[:, :128] + 1)


@corner(("tadd",), ("tmuls",))
def double_rows_of_256_repeats(k, name):
    a = numbers(k, 2, 16384)
    tile = k.load(a, "f32", shape=(2, 16448))
    k.expect(k.op(name, [tile, tile if name == "tadd" else k.constant(2, "f32")], tile), 2 * a)


@corner((5, 1), (5, 3))
def move_columns(k, rows, cols):
    a = numbers(k, rows, cols)
    k.expect(k.op("tmov", [k.load(a, "f32", "column")], k.empty(a.shape, "f32", "column")), a)


@corner()
def move_into_a_longer_row(k):
    a, b = numbers(k, 4, 32), numbers(k, 4, 16)
    k.expect(k.op("tmov", [k.load(b, "f32", shape=(4, 32))], k.load(a, "f32")), np.hstack([b, a[:, 16:]]))


@corner((False,), (True,))
def subtract_a_large_integer(k, dynamic):
    a, large = numbers(k, 2, 8), 2**24 + 1
    scalar = k.argument(large, "i32") if dynamic else k.constant(large, "i32")
    k.expect(k.op("tsubs", [k.load(a, "i32"), scalar], k.empty(a.shape, "i32")), a - large)


@corner()
def count_before_an_op_that_expects_a_full_mask(k):
    a = numbers(k, 2, 64)
    tile = k.load(a, "f32")
    counted = k.op("tci", [k.constant(3, "i32"), k.empty((1, 192), "f32")], k.empty((1, 16), "i32"))
    k.expect(k.op("tadd", [tile, tile], tile), 2 * a)
    k.expect(counted, 3 + np.arange(16)[None])


@corner(("col", "sum", "f32", 0), ("col", "min", "i16", 32767), ("row", "max", "f32", -np.inf))
def reduce_nothing(k, axis, fold, element, identity):
    count = k.argument(0, "index")
    source = k.empty((count, 16) if axis == "col" else (16, count), element, shape=(16, 16), dynamic=True)
    stale = k.load(numbers(k, 1, 16), element) if axis == "col" else k.load(numbers(k, 16, 1), element, "column")
    k.expect(k.op(f"t{axis}{fold}", [source], stale), np.full(stale.valid, identity))
