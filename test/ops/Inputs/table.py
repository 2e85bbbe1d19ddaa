"""Every tile op, in each of its forms and element types, with the result that numpy gives.

A case is a function that adds to a kernel. `CASES` has them by group, and a group is run as one kernel.
"""

import collections
import itertools
import zlib

import numpy as np
from builder import DTYPES, Builder, decode, encode

FLOATS = ["f16", "f32"]
ARITHMETIC = [*FLOATS, "i16", "i32"]
WIDE = [*ARITHMETIC, "bf16", "ui16", "ui32"]
NARROW = [*WIDE, "i8", "ui8"]
# No multiple of a block, and wider than a repeat.
RAGGED = (5, 139)
BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "max": np.maximum, "min": np.minimum}

CASES = collections.defaultdict(list)


def cases(group, *axes, where=lambda *_: True):
    """Makes a case for each combination of `axes`."""

    def register(function):
        for values in itertools.product(*axes):
            if where(*values):
                CASES[group].append((" ".join([function.__name__, *map(str, values)]), function, values))
        return function

    return register


def build(selection):
    kernel = Builder()
    for kernel.label, function, values in selection:
        kernel.random = np.random.default_rng(zlib.crc32(kernel.label.encode()))
        function(kernel, *values)
    return kernel


def sample(k, element, shape=RAGGED, positive=False):
    """Values that `element` holds exactly. None is zero."""
    signs = 1 if positive or element.startswith("u") else k.random.choice([-1, 1], shape)
    sizes = k.random.uniform(0.25, 4, shape) if "f" in element else k.random.integers(1, 100, shape)
    return decode(encode(signs * sizes, element), element)


def tolerance(element):
    return {"f16": 2e-3, "f32": 2e-6}.get(element, 0)


def exists(name, element, *_):
    return name != "div" or element in FLOATS


@cases("elementwise", BINARY, ARITHMETIC, where=exists)
def binary(k, name, element):
    a, b = sample(k, element), sample(k, element)
    d = k.op(f"t{name}", [k.load(a, element), k.load(b, element)], k.empty(RAGGED, element))
    k.expect(d, BINARY[name](a, b))


@cases("elementwise", [*BINARY, "reversed div"], ARITHMETIC)
def with_scalar(k, name, element):
    a, x = sample(k, element), DTYPES[element](1.75 if element in FLOATS else 70 if name == "reversed div" else 7)
    order = -1 if name == "reversed div" else 1
    d = k.op(f"t{name[-3:]}s", [k.load(a, element), k.constant(x, element)][::order], k.empty(RAGGED, element))
    k.expect(d, BINARY[name[-3:]](*[a, x][::order]))


UNARY = {
    "abs": (np.abs, FLOATS),
    "exp": (np.exp, FLOATS),
    "log": (np.log, FLOATS),
    "neg": (np.negative, ARITHMETIC),
    "recip": (np.reciprocal, FLOATS),
    "relu": (lambda a: np.maximum(a, 0), [*FLOATS, "i32"]),
    "sqrt": (np.sqrt, FLOATS),
    "rsqrt": (lambda a: a**-0.5, FLOATS),
}


@cases("elementwise", UNARY, ARITHMETIC, where=lambda name, element: element in UNARY[name][1])
def unary(k, name, element):
    a = sample(k, element, positive=name in ("log", "sqrt", "rsqrt"))
    d = k.op(f"t{name}", [k.load(a, element)], k.empty(RAGGED, element))
    k.expect(d, UNARY[name][0](a.astype(np.float64)), tolerance(element))


@cases("elementwise", FLOATS)
def exp_extremes(k, element):
    a = np.array([[-np.inf, -6e4, -800, -104, -20, -0.0, 11, 12, 88, 89, 800, 6e4, np.inf, np.nan]])
    with np.errstate(over="ignore"):
        k.expect(k.op("texp", [k.load(a, element)], k.empty(a.shape, element)), np.exp(a))


@cases("elementwise", FLOATS)
def precise_rsqrt(k, element):
    a = sample(k, element, positive=True)
    option = "{precisionType = #pto<rsqrt_precision high_precision>}"
    d = k.op("trsqrt", [k.load(a, element), k.empty((1, 8), element)], k.empty(RAGGED, element), after=option)
    k.expect(d, a.astype(np.float64) ** -0.5, tolerance(element))


ROUNDINGS = {
    "RINT": np.rint,
    "ROUND": lambda a: np.trunc(a + np.copysign(0.5, a)),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
}
TO_INTEGERS = [("f32", "i16"), ("f32", "i32"), ("f32", "i64"), ("f16", "i8"), ("f16", "ui8"), ("f16", "i16")]
TO_INTEGERS += [("f16", "i32"), ("bf16", "i32"), ("f32", "f32")]


def convert(k, values, source, target, mode, saturation):
    options = f"{{rmode = #pto<round_mode {mode}>, sat_mode = #pto<saturation_mode {saturation}>}}"
    return k.op("tcvt", [k.load(values, source)], k.empty(values.shape, target), inside=options)


@cases("convert", TO_INTEGERS, ROUNDINGS)
def round_to_integer(k, types, mode):
    a = np.arange(-64, 64).reshape(2, 64) / 4 + (16 if types[1] == "ui8" else 0)
    k.expect(convert(k, a, *types, mode, "ON"), ROUNDINGS[mode](a))


@cases("convert", [("f32", "i32"), ("f16", "i8"), ("f32", "f32")], ["NONE", "ODD"])
def round_as_c_does(k, types, mode):
    a = np.arange(-64, 64).reshape(2, 64) / 4
    k.expect(convert(k, a, *types, mode, "ON"), np.rint(a) if types[1] == "f32" else np.trunc(a))


@cases("convert", [("f32", "i16"), ("f16", "i8"), ("i32", "i16"), ("i64", "i32")], ["ON", "OFF"])
def overflow(k, types, saturation):
    limits = np.iinfo(DTYPES[types[1]])
    a = np.arange(-64, 64).reshape(2, 64) * (limits.max // 32 + 2)
    k.expect(convert(k, a, *types, "RINT", saturation), a.clip(limits.min, limits.max) if saturation == "ON" else a)


NEAREST = ["f32 f16", "f32 bf16", "f16 f32", "bf16 f32", "i32 f16", "i32 f32", "i32 i64", "i16 f16", "i16 f32"]


@cases("convert", [*NEAREST, "i8 f16", "ui8 f16", "i64 f32"])
def round_to_nearest(k, types):
    source, target = types.split()
    a = sample(k, source) * (1 if "8" in source or "f" in source else 301)
    k.expect(convert(k, a, source, target, "RINT", "ON"), a)


@cases("convert", ["FLOOR", "CEIL", "TRUNC", "ODD"])
def round_to_half(k, mode):
    a = sample(k, "f32")
    near = a.astype(np.float16)
    below = np.where(near > a, np.nextafter(near, np.float16(-9)), near)
    above = np.where(near < a, np.nextafter(near, np.float16(9)), near)
    takes_below = {"FLOOR": True, "CEIL": False, "TRUNC": a > 0, "ODD": below.view(np.uint16) % 2 == 1}[mode]
    k.expect(convert(k, a, "f32", "f16", mode, "ON"), np.where(takes_below, below, above))


@cases("convert", ["INT8_SYM", "INT8_ASYM"], [False, True])
def quantize(k, kind, has_scratch):
    shape, element = (5, 96), "i8" if kind == "INT8_SYM" else "ui8"
    a, scale, offset = sample(k, "f32", shape), sample(k, "f32", (5, 1)) * 20, sample(k, "f32", (5, 1), True) * 30
    ins = [k.load(a, "f32"), k.load(scale, "f32", "column")]
    ins += [k.load(offset, "f32", "column")] if element == "ui8" else []
    outs = d = k.empty(shape, element)
    if has_scratch:
        scratch = k.empty(shape, "f32")
        outs = f"{d.name}, {scratch.name} : {d.type}, {scratch.type}"
    k.op("tquant", ins, outs, after=f"{{quant_type = #pto<quant_type {kind}>}}")
    k.expect(d, np.rint(a * scale + offset).clip(0, 255) if element == "ui8" else np.rint(a * scale).clip(-128, 127))


@cases("convert", ["i8", "i16"], ["column", "vec"])
def dequantize(k, element, layout):
    a, scale, offset = sample(k, element), sample(k, "f32", (5, 1)), sample(k, "f32", (5, 1))
    ins = [k.load(a, element), k.load(scale, "f32", layout), k.load(offset, "f32", layout)]
    k.expect(k.op("tdequant", ins, k.empty(RAGGED, "f32")), (a.astype(np.float32) - offset) * scale)


REDUCTIONS = {"sum": np.sum, "max": np.max, "min": np.min}


def summands(k, element):
    """Their sums are exact, in any order."""
    return np.rint(sample(k, element) * 2) / 2 if element in FLOATS else sample(k, element)


@cases("reduce", REDUCTIONS, ARITHMETIC, ["column", "vec"])
def reduce_rows(k, name, element, layout):
    a = summands(k, element)
    scratch = [k.empty(RAGGED, element)] if layout == "vec" else []
    d = k.op(f"trow{name}", [k.load(a, element), *scratch], k.empty((5, 1), element, layout))
    k.expect(d, REDUCTIONS[name](a, 1, keepdims=True))


@cases("reduce", [*REDUCTIONS, "tree"], ARITHMETIC)
def reduce_columns(k, name, element):
    a, op = summands(k, element), name.replace("tree", "sum")
    d = k.empty((1, RAGGED[1]), element)
    k.op(f"tcol{op}", [k.load(a, element)], d, inside="{isBinary = true}" if name == "tree" else "")
    k.expect(d, REDUCTIONS[op](a, 0, keepdims=True))


@cases("reduce", ["row", "col"], NARROW)
def expand(k, axis, element):
    v = sample(k, element, (5, 1) if axis == "row" else (1, RAGGED[1]))
    d = k.op(f"t{axis}expand", [k.load(v, element, "column" if axis == "row" else "vec")], k.empty(RAGGED, element))
    k.expect(d, np.broadcast_to(v, RAGGED))


@cases("reduce", BINARY, ARITHMETIC, where=exists)
def with_row(k, name, element):
    a, v = sample(k, element), sample(k, element, (1, RAGGED[1]))
    d = k.op(f"tcolexpand{name}", [k.load(a, element), k.load(v, element)], k.empty(RAGGED, element))
    k.expect(d, BINARY[name](a, v))


def per_row(k, name, element, form, order, valid=RAGGED, shape=None):
    """`form` is "column", "scratch" or "block". `order` is "first" or "second", for the whole tile, or "in place"."""
    block = 32 // np.dtype(DTYPES[element]).itemsize
    a, v = sample(k, element, valid), sample(k, element, (valid[0], block if form == "block" else 1))
    options = {"dynamic": shape is not None}
    whole = k.load(a, element, shape=shape, **options)
    ins = [whole, k.load(v, element, "vec" if form == "block" else "column", **options)]
    scratch = [k.empty((1, min(-(-(shape or valid)[0] // 8) * 8, 256) * block), element)] if form == "scratch" else []
    step = -1 if order == "second" else 1
    d = whole if order == "in place" else k.empty(valid, element, shape=shape, **options)
    k.op(f"trowexpand{name}", ins[::step] + scratch, d)
    k.expect(d, BINARY[name](*[a, np.tile(v, valid[1])[:, : valid[1]]][::step]))


FORMS, ORDERS = ["column", "scratch", "block"], ["first", "second", "in place"]
cases("row_add_sub", ["add", "sub"], ARITHMETIC, FORMS, ORDERS)(per_row)
cases("row_others", ["mul", "div", "max", "min"], ARITHMETIC, FORMS, ORDERS[:2], where=exists)(per_row)


@cases("row_add_sub", [((16, 16), (32, 32)), ((1, 16384), (1, 16384)), ((2048, 1), (2048, 8))], FORMS)
def per_row_extremes(k, extents, form):
    per_row(k, "add", "f32", form, "in place", *extents)


@cases("row_others", ["add", "sub"], ARITHMETIC, [(16, 16), (32, 32)], FORMS)
def per_row_square(k, name, element, shape, form):
    """With 2-byte elements, the whole tile is as wide as a block."""
    per_row(k, name, element, form, "in place" if name == "add" else "first", (16, 16), shape)


@cases("rearrange", NARROW)
def fill(k, element):
    k.expect(k.op("texpands", [k.constant(7, element)], k.empty(RAGGED, element)), np.full(RAGGED, 7))


@cases("rearrange", [*ARITHMETIC, "ui16"], [(0, 2), (1, -1)])
def triangle(k, element, form):
    upper, diagonal = form
    d = k.empty(RAGGED, element)
    k.op("ttri", [k.constant(diagonal, "i32")], d, inside=f"{{upperOrLower = {upper} : i32}}")
    k.expect(d, (np.triu if upper else np.tril)(np.ones(RAGGED), diagonal))


@cases("rearrange", ["i16", "i32"], [1, -1], [False, True], ["stored", "doubled"])
@cases("rearrange", ["ui16", "ui32"], [1], [True], ["stored"])
def count(k, element, step, has_scratch, use):
    scratch = [k.empty((1, 448), "f32")] if has_scratch else []
    d = k.empty((1, 139), element)
    k.op("tci", [k.constant(40, element), *scratch], d, after="{descending = true}" if step < 0 else "")
    if use == "doubled":
        k.op("tadd", [d, d], d)
    k.expect(d, (40 + step * np.arange(139)[None]) * (2 if use == "doubled" else 1))


COMPARISONS = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}
COMPARISONS |= {"gt": np.greater, "ge": np.greater_equal}


@cases("rearrange", COMPARISONS, [*FLOATS, "i32"], where=lambda mode, element: element != "i32" or mode in ("eq", "ne"))
def compare(k, mode, element):
    a = k.random.integers(0, 5, (5, 136))
    mask = k.empty((5, 17), "ui8")
    k.op("tcmps", [k.load(a, element), k.constant(2, element)], mask, inside=f"{{cmpMode = #pto<cmp {mode}>}}")
    k.expect(mask, np.packbits(COMPARISONS[mode](a, 2), axis=1, bitorder="little"))


@cases("rearrange", WIDE)
def select(k, element):
    a, b, bits = sample(k, element), sample(k, element), k.random.integers(0, 2, RAGGED)
    mask = k.load(np.packbits(bits, axis=1, bitorder="little"), "ui8")
    d = k.op("tsel", [mask, k.load(a, element), k.load(b, element)], k.empty(RAGGED, element))
    k.expect(d, np.where(bits, a, b))


@cases("rearrange", WIDE)
def gather(k, element):
    a, index = sample(k, element, (4, 32)), k.random.integers(0, 128, (3, 48))
    d = k.op("tgather", [k.load(a, element), k.load(index, "i32")], k.empty(index.shape, element))
    k.expect(d, a.ravel()[index])


PATTERNS = {"P0101": (0, 2), "P1010": (1, 2), "P0001": (0, 4), "P0010": (1, 4), "P0100": (2, 4), "P1000": (3, 4)}


@cases("rearrange", [*PATTERNS, "P1111"], FLOATS)
@cases("rearrange", ["P1010"], ["bf16", "ui32"])
def gather_pattern(k, pattern, element):
    a, (first, step) = sample(k, element, (3, 128)), PATTERNS.get(pattern, (0, 1))
    source, d = k.load(a, element), k.empty((3, 128 // step), element)
    option = f"{{maskPattern = #pto.mask_pattern<{pattern}>}}"
    k.emit(f'pto.tgather ins({source.name}, {option} : {source.type}, "row") outs({d})')
    k.expect(d, a[:, first::step])


@cases("rearrange", ["i8", "f16", "bf16", "f32", "ui32"], [(32, 64), (5, 39)])
def transpose(k, element, shape):
    a = sample(k, element, shape)
    k.expect(k.op("ttrans", [k.load(a, element)], k.empty(shape[::-1], element)), a.T)


@cases("rearrange", ["i8", "ui16", "f16", "f32", "i32"], [1, 2, 3])
def pad(k, element, kind):
    a = sample(k, element, (5, 39))
    extremes = (np.inf, -np.inf) if element in FLOATS else (np.iinfo(a.dtype).max, np.iinfo(a.dtype).min)
    source = k.load(a, element, shape=(8, 64), options=", pad=1")
    d = k.op("tfillpad", [source], k.empty((8, 64), element, options=f", pad={kind}"))
    k.expect(d, np.pad(a, [(0, 3), (0, 25)], constant_values=(0, *extremes)[kind - 1]))


@cases("rearrange", ["i8", "bf16", "f32"], [32, 13])
def concatenate(k, element, cols):
    a, b = sample(k, element, (5, cols)), sample(k, element, (5, 39))
    d = k.op("tconcat", [k.load(a, element), k.load(b, element)], k.empty((5, cols + 39), element))
    k.expect(d, np.hstack([a, b]))


@cases("rearrange", [*FLOATS, "i32"])
def move_and_extract(k, element):
    a = sample(k, element, (8, 64))
    copy = k.op("tmov", [k.load(a, element)], k.empty((8, 64), element))
    k.expect(k.op("textract", [copy, k.constant(3), k.constant(16)], k.empty((4, 32), element)), a[3:7, 16:48])


@cases("rearrange", NARROW)
def copy_element(k, element):
    a, scalar = sample(k, element, (2, 32)), element.removeprefix("u")
    tile = k.load(a, element)
    x = k.define(f"pto.tgetval ins({tile.name}, {k.constant(37).name} : {tile.type}, index) outs : {scalar}", scalar)
    k.op("tsetval", [k.constant(2), x], tile)
    expected = a.copy()
    expected[0, 2] = a[1, 5]
    k.expect(tile, expected)


def factors(k, element, m=32, inner=64, n=32):
    """Two operands in L0 and their product, which is exact."""
    a, b = k.random.integers(-4, 5, (m, inner)), k.random.integers(-4, 5, (inner, n))
    left = k.op("tmov", [k.load(a, element, "mat")], k.empty(a.shape, element, "left"))
    return left, k.op("tmov", [k.load(b, element, "mat")], k.empty(b.shape, element, "right")), a @ b


def product(k, element):
    left, right, values = factors(k, element)
    return k.op("tmatmul", [left, right], k.empty(values.shape, "i32" if element == "i8" else "f32", "acc")), values


@cases("cube", ["i8", "f16", "bf16", "f32"])
def multiply_twice(k, element):
    sums, first = product(k, element)
    left, right, second = factors(k, element)
    k.expect(k.op("tmatmul.acc", [sums, left, right], sums), first + second)


@cases("cube", ["i8", "f16"], [False, True])
def multiply_ragged(k, element, dynamic):
    """Each valid extent is more than a fractal short of the whole."""
    a, b = k.random.integers(-4, 5, (20, 40)), k.random.integers(-4, 5, (40, 24))
    options = {"shape": (96, 96), "dynamic": dynamic}
    left = k.op("tmov", [k.load(a, element, "mat", **options)], k.empty(a.shape, element, "left", **options))
    right = k.op("tmov", [k.load(b, element, "mat", **options)], k.empty(b.shape, element, "right", **options))
    sums = k.empty((20, 24), "i32" if element == "i8" else "f32", "acc", **options)
    k.expect(k.op("tmatmul", [left, right], sums), a @ b)


@cases("cube", [0, 16])
def store_band(k, first):
    sums, values = product(k, "f16")
    kind = sums.type.replace("32x32xf32, valid=32x32", "16x32xf32")
    band = k.define(f"pto.subview {sums.name}[{k.indices((first, 0))}] sizes [16, 32] : {sums.type} -> {kind}", kind)
    k.op("tstore", [band], k.view(k.output(values[first : first + 16], "f32"), (16, 32)))


@cases("cube", [("f16", "f32"), ("i8", "i32")])
def multiply_with_bias(k, types):
    left, right, values = factors(k, types[0])
    row = k.random.integers(-99, 99, (1, 32))
    bias = k.op("tmov", [k.load(row, types[1], "row")], k.empty(row.shape, types[1], "bias"))
    k.expect(k.op("tmatmul.bias", [left, right, bias], k.empty(values.shape, types[1], "acc")), values + row)


@cases(
    "cube",
    ["f16", "bf16", "f32"],
    ["", "atomicType = #pto<atomic_type atomic_add>", "reluPreMode = #pto<relu_pre_mode normal_relu>"],
)
def store_sums(k, element, option):
    sums, values = product(k, "f16")
    expected = values + 1 if "atomic" in option else np.maximum(values, 0) if option else values
    k.op("tstore", [sums], k.view(k.output(expected, element, initial=1), values.shape), after=f"{{{option}}}")


@cases("cube", [("f16", "i8"), ("f16", "ui8"), ("i8", "i8"), ("i8", "f16")], ["scalar", "fp", "tstore_fp"])
def store_scaled(k, types, form):
    (sums, values), element = product(k, types[0]), types[1]
    count = 1 if form == "scalar" else 32
    factor, offset = (
        k.random.integers(3, 40, (1, count)) / 16,
        k.random.integers(-9, 9, (1, count)) * (element != "f16"),
    )
    words = factor.astype(np.float32).view(np.uint32).astype(np.int64) | (offset & 511) << 37 | (element == "i8") << 46
    expected = values * factor
    if element != "f16":
        expected = (np.rint(expected).clip(-256, 255) + offset).clip(*((-128, 127) if element == "i8" else (0, 255)))
    view = k.view(k.output(expected, element), values.shape)
    if form == "scalar":
        k.emit(f"pto.tstore ins({sums}, {k.constant(words.item(), 'i64')}) outs({view})")
        return
    scales = k.op("tmov", [k.load(words, "ui64", "row")], k.empty((1, 32), "ui64", "scaling"))
    if form == "fp":
        k.emit(f"pto.tstore ins({sums} fp {scales}) outs({view})")
    else:
        k.op("tstore_fp", [sums, scales], view)


@cases("cube", ["f16", "bf16"])
def insert_and_extract(k, element):
    """Puts a product among ones in L1, and multiplies a part of that."""
    sums, values = product(k, element)
    wide = k.op("texpands", [k.constant(1, element)], k.empty((64, 96), element, "mat"))
    k.op("tinsert", [sums, k.constant(16), k.constant(32)], wide)
    left = k.op("textract", [wide, k.constant(32), k.constant(16)], k.empty((32, 64), element, "left"))
    right = k.op("tmov", [k.load(np.eye(64), element, "mat")], k.empty((64, 64), element, "right"))
    expected = np.pad(values, [(16, 16), (32, 32)], constant_values=1)[32:, 16:80]
    k.expect(
        k.op("tmatmul", [left, right], k.empty((32, 64), "f32", "acc")), decode(encode(expected, element), element)
    )


@cases("scalar", ["i8", "ui16", "bf16", "f16", "f32", "i32", "i64"])
def copy_scalar(k, element):
    a, scalar = sample(k, element, (1, 8)), element.removeprefix("u")
    source, target = k.pointer(a, element), k.output(np.where(np.arange(8) == 2, a[0, 5], 0), element)
    x = k.define(f"pto.load_scalar {source.name}[{k.constant(5).name}] : {source.type} -> {scalar}", scalar)
    k.emit(f"pto.store_scalar {x.name}, {target.name}[{k.constant(2).name}] : {target.type}, {scalar}")


@cases("scalar", FLOATS)
def shrink(k, element):
    a = sample(k, element)
    tile = k.load(a, element, dynamic=True)
    k.op("texpands", [k.constant(9, element)], k.set_valid(tile, 2, 70))
    expected = a.copy()
    expected[:2, :70] = 9
    k.expect(k.set_valid(tile, *RAGGED), expected)
