# RUN: python %s %S/../../../docs/reference/pto.md
"""Each tile op gives the same result as its expansion, over random shapes, valid regions, windows and types.

Operands are windows on larger tiles, and the whole of the output's tile is compared, so a stray write shows too.
Each seed draws every op that the reference lists, on both chips. Add `FIRST COUNT` to the command for other seeds.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import builder
import harness
import numpy as np
from builder import DTYPES, Builder, decode

FLOATS = ["f16", "f32"]
NARROW = [*FLOATS, "i16", "i32", "bf16", "ui16", "ui32", "i8", "ui8"]
OPERATORS = ["add", "sub", "mul", "div", "max", "min"]
CONVERSIONS = [
    *[("f32", to) for to in ["f16", "bf16", "f32", "i16", "i32", "i64"]],
    *[("f16", to) for to in ["f32", "i8", "ui8", "i16", "i32"]],
    *[("i32", to) for to in ["f16", "f32", "i16", "i64"]],
    *[("bf16", "f32"), ("bf16", "i32"), ("i16", "f16"), ("i16", "f32"), ("i64", "f32"), ("i64", "i32")],
    *[("i8", "f16"), ("ui8", "f16")],
]
builder.LAYOUTS["turned"] = "mat, {}, slayout=col_major"
# By core and op, the function that adds a random use of the op to a kernel.
DRAWS = {"vector": {}, "cube": {}}


def draws(*names, core="vector"):
    def register(function):
        DRAWS[core].update(dict.fromkeys(names, function))
        return function

    return register


def read_tile_ops(reference):
    """The element types of each tile op. The reference is generated from the dialect."""
    table = Path(reference).read_text().partition("## Tile ops")[2]
    rows = re.findall(r"^\| `pto\.([\w.]+)` \|[^|]*\|([^|]*)\|", table, re.MULTILINE)
    return {name: types.replace(",", " ").split() for name, types in rows}


def size_of(element):
    return np.dtype(DTYPES[element]).itemsize


def round_up(number, unit):
    return -(-number // unit) * unit


class Trial(Builder):
    def __init__(self, seed, target):
        super().__init__()
        self.random, self.target = np.random.default_rng(seed), target

    def draw(self, core, name, types):
        self.label, self.types_of_op, self.values = f"{name} on {self.target}", types, "any"
        first = len(self.lines)
        DRAWS[core][name](self, name)
        assert any(f"pto.{name} " in line for line in self.lines[first:]), f"no {name} was drawn"

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def flip(self):
        return self.pick([False, True])

    def between(self, least, most):
        return int(self.random.integers(least, most + 1))

    def start(self, *elements, small=False):
        """Chooses the extents of the next op, and its type unless that is given.

        Some extents pass the limit of 255 on repeats, and some that on strides.
        """
        elements = elements or (self.pick(self.types_of_op),)
        block = 32 // min(map(size_of, elements))
        most = self.pick([(9, 70), (9, 300), (40, 140), (3, 2200), (300, block), (1, 5000)])
        if small or max(map(size_of, elements)) == 8:
            most = (min(most[0], 9), min(most[1], 300))
        rows, cols = (self.between(max(1, limit * 7 // 8 if limit > 200 else 1), limit) for limit in most)
        self.shape = (rows, round_up(cols, self.pick([block, block, 64]) if rows < 200 else block))
        self.valid = tuple(self.pick([whole, self.between(1, whole)]) for whole in self.shape)
        self.dynamic, self.has_margins = self.flip(), self.flip()
        self.label += f" {elements} {self.valid} of {self.shape}, dynamic={self.dynamic}, margins={self.has_margins}"
        return elements[0]

    def extents(self, valid):
        """Arguments, so that the compiler cannot see them."""
        return [self.argument(extent, "index") for extent in valid] if self.dynamic else valid

    def sample(self, element, shape):
        """None is zero. Sums of "exact" ones do not depend on their order, and "huge" ones overflow narrower types."""
        signs = (
            1
            if element.startswith("u") or self.values in ("positive", "squares")
            else self.random.choice([-1, 1], shape)
        )
        if self.values in ("exact", "squares"):
            return (
                signs * 4 ** self.random.integers(0, 2, shape)
                if self.values == "squares"
                else signs * self.random.integers(1, 3, shape)
            )
        bits = {"f16": 15, "f32": 40, "bf16": 40}.get(element, 8 * size_of(element) - 2) if self.values == "huge" else 3
        return signs * 2 ** self.random.uniform(0, bits, shape)

    def window(self, element, shape=None, valid=None, values=None, options=""):
        """A loaded tile, and a window on it. `values` gives the former's from its extents."""
        shape, valid, block = shape or self.shape, valid or self.valid, 32 // size_of(element)
        row, col = (self.between(0, 1), self.between(0, 1) * block) if self.has_margins else (0, 0)
        extents = (shape[0] + row, shape[1] + col + self.has_margins * self.between(0, 1) * block)
        whole = self.load(values(extents) if values else self.sample(element, extents), element, options=options)
        stated = "?x?" if self.dynamic else f"{valid[0]}x{valid[1]}"
        kind = f"!pto.tile_buf<vec, {shape[0]}x{shape[1]}x{element}, valid={stated}{options}>"
        given = f"valid [{self.indices(self.extents(valid))}]" if self.dynamic else ""
        place = f"{whole.name}[{self.indices((row, col))}] sizes [{shape[0]}, {shape[1]}] {given}"
        return whole, self.define(f"pto.subview {place} : {whole.type} -> {kind}", kind)

    def tile(self, element, shape=None, valid=None, values=None):
        return self.window(element, shape, valid, values)[1]

    def row(self, element):
        return self.tile(element, (1, self.shape[1]), (1, self.valid[1]))

    def ragged(self, valid, element, layout, shape, options=""):
        tile = self.empty(self.extents(valid), element, layout, shape=shape, dynamic=self.dynamic, options=options)
        return replace(tile, valid=valid)

    def column(self, element):
        valid = (self.valid[0], 1)
        tile = self.ragged(valid, element, "column", (round_up(self.shape[0], 32 // size_of(element)), 1))
        return self.op("tload", [self.view(self.pointer(self.sample(element, valid), element), valid, "column")], tile)

    def keep(self, tile):
        self.expect(tile, np.zeros(tile.valid))

    def apply(self, name, ins, element, *, may_be_in_place=False, **options):
        whole, out = self.window(element)
        if may_be_in_place and self.flip():
            ins[0] = out
        self.label += f" {options}"
        self.op(name, ins, out, **options)
        self.keep(whole)


@draws(*[f"t{operator}" for operator in OPERATORS])
def binary(k, name):
    element = k.start()
    k.apply(name, [k.tile(element), k.tile(element)], element, may_be_in_place=True)


@draws(*[f"t{operator}s" for operator in OPERATORS])
def with_scalar(k, name):
    element = k.start()
    ins = [k.tile(element), k.constant(3, element)]
    is_reversed = name == "tdivs" and k.flip()
    k.apply(name, ins[::-1] if is_reversed else ins, element, may_be_in_place=not is_reversed)


@draws("tabs", "texp", "tlog", "tneg", "trecip", "trelu", "tsqrt", "trsqrt")
def unary(k, name):
    element, is_precise = k.start(), name == "trsqrt" and k.flip()
    # The precise form rounds twice, which only exact roots hide.
    k.values = "squares" if is_precise else "positive" if name in ("tlog", "tsqrt", "trsqrt") else "any"
    ins = [k.tile(element), *[k.empty((1, 8), element)] * is_precise]
    k.apply(name, ins, element, may_be_in_place=name != "trecip")


@draws("tcvt")
def convert(k, name):
    for _ in range(3):
        source, target = k.pick(CONVERSIONS)
        mode = k.pick(["NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD"])
        k.label, k.values = f"{name} on {k.target}", k.pick(["any", "huge"])
        k.start(source, target)
        options = f"{{rmode = #pto<round_mode {mode}>, sat_mode = #pto<saturation_mode {k.pick(['ON', 'OFF'])}>}}"
        k.apply(name, [k.tile(source)], target, inside=options)


@draws("texpands", "tmov", "tcolexpand")
def move(k, name):
    # Bytes are the hard case, since vector calls write them in pairs.
    element = k.start(k.pick(k.pick([[*NARROW, *["i64"] * (name == "tmov")], ["i8", "ui8"]])))
    source = k.constant(77, element) if name == "texpands" else k.tile(element) if name == "tmov" else k.row(element)
    k.apply(name, [source], element)


@draws("textract")
def extract(k, name):
    element = k.start(k.pick([*NARROW, "i64"]))
    first = (k.between(0, 3), k.between(0, 2) * 32 // size_of(element))
    whole = tuple(np.add(first, k.shape).tolist())
    offsets = k.extents(first) if k.dynamic else map(k.constant, first)
    k.apply(name, [k.tile(element, whole, whole), *offsets], element)


@draws("ttri")
def triangle(k, name):
    element = k.start()
    diagonal = k.argument(k.between(-k.valid[0], k.valid[1]), "i32")
    k.apply(name, [diagonal], element, inside=f"{{upperOrLower = {k.between(0, 1)} : i32}}")


@draws("tci")
def count_along_row(k, name):
    element = k.start()
    k.has_margins, k.shape, k.valid = False, (1, k.shape[1]), (1, k.valid[1])
    ins = [k.constant(k.between(0, 99), element), *[k.empty((1, 448), "f32")] * k.flip()]
    k.apply(name, ins, element, after="{descending = true}" * k.flip())


@draws("tcmps", "tsel")
def choose(k, name):
    """The bits of a mask past the valid ones are not defined, so a comparison shows in what it selects."""
    element = k.start(small=True)
    mask_shape = (k.shape[0], round_up(round_up(k.shape[1], 128) // 8, 32))
    mask_valid = (k.valid[0], round_up(k.valid[1], 8) // 8)
    mask = k.tile(k.pick(["i8", "ui8"]), mask_shape, mask_valid, lambda shape: k.random.integers(0, 256, shape))
    if name == "tcmps":
        mode = k.pick(["eq", "ne", *["lt", "le", "gt", "ge"] * (element != "i32")])
        source = k.tile(element, values=lambda shape: k.random.integers(0, 5, shape))
        k.op(name, [source, k.constant(2, element)], mask, inside=f"{{cmpMode = #pto<cmp {mode}>}}")
        k.label += f" {mode}"
    k.apply("tsel", [mask, k.tile(element), k.tile(element)], element)


@draws("tgather")
def gather(k, name):
    element = k.start(small=True)
    if k.flip():
        source = k.load(k.sample(element, (k.between(1, 9), k.between(1, 3) * 16)), element)
        indices = k.tile(
            k.pick(["i32", "ui32"]), values=lambda shape: k.random.integers(0, np.prod(source.valid), shape)
        )
        k.apply(name, [source, indices], element)
        return
    pattern = k.pick(["P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"])
    cols, rows = k.shape[1] * 4 // pattern.count("1"), k.valid[0]
    source = k.tile(element, (k.shape[0], cols), (rows, cols))
    out = k.ragged((rows, k.shape[1]), element, "vec", k.shape)
    option = f"{{maskPattern = #pto.mask_pattern<{pattern}>}}"
    k.emit(f'pto.{name} ins({source.name}, {option} : {source.type}, "row") outs({out})')
    k.keep(out)


@draws("ttrans")
def transpose(k, name):
    element = k.start(small=True)
    source = k.tile(element)
    k.shape, k.valid = (k.shape[1], round_up(k.shape[0], 32 // size_of(element))), k.valid[::-1]
    k.apply(name, [source], element)


@draws("tfillpad")
def pad(k, name):
    element = k.start()
    source = k.window(element, options=k.pick(["", ", pad=1"]))[1]
    k.has_margins = False
    valid = tuple(k.between(1, whole) for whole in k.shape)
    whole, out = k.window(element, valid=valid, options=f", pad={k.between(1, 3)}")
    k.op(name, [source], out)
    k.keep(whole)


@draws("tconcat")
def concatenate(k, name):
    element = k.start(small=True)
    (rows, cols), first = k.shape, k.tile(element)
    second = k.between(1, 70)
    ins = [first, k.tile(element, (rows, round_up(second, 32)), (k.valid[0], second))]
    k.shape, k.valid = (rows, cols + round_up(second, 32)), (k.valid[0], k.valid[1] + second)
    k.apply(name, ins, element)


@draws("tquant")
def quantize(k, name):
    element = k.pick(k.types_of_op)
    k.start(element, "f32", small=True)
    # It works on its source in place, which takes adjacent rows.
    has_margins, k.has_margins = k.has_margins, False
    ins = [k.tile("f32", values=lambda shape: k.random.uniform(-50, 50, shape))]
    ins += [k.column("f32") for _ in range(1 + (element == "ui8"))]
    k.has_margins = has_margins
    k.apply(name, ins, element, after=f"{{quant_type = #pto<quant_type INT8_{'ASYM' if element == 'ui8' else 'SYM'}>}}")


@draws("tdequant")
def dequantize(k, name):
    element = k.start(k.pick(k.types_of_op), "f32", small=True)
    in_rows = k.flip()
    per_row = [k.tile("f32", (k.shape[0], 8), (k.valid[0], 1)) if in_rows else k.column("f32") for _ in range(2)]
    k.apply(name, [k.tile(element), *per_row], "f32")


@draws("tgetval", "tsetval")
def copy_element(k, _):
    element = k.start(k.pick([*NARROW, "i64"]), small=True)
    k.has_margins, scalar = False, element.removeprefix("u")
    source, (whole, out) = k.tile(element), k.window(element)
    read, written = (k.argument(k.between(0, np.prod(k.shape) - 1), "index") for _ in range(2))
    value = k.define(f"pto.tgetval ins({source.name}, {read.name} : {source.type}, index) outs : {scalar}", scalar)
    k.op("tsetval", [written, value], out)
    k.keep(whole)


@draws("load_scalar", "store_scalar")
def copy_scalar(k, _):
    element = k.pick([*NARROW, "i64"])
    source, target = k.pointer(k.sample(element, 99), element), k.output(np.zeros(99), element)
    read, written = (k.argument(k.between(0, 98), "index") for _ in range(2))
    scalar = element.removeprefix("u")
    value = k.define(f"pto.load_scalar {source.name}[{read.name}] : {source.type} -> {scalar}", scalar)
    k.emit(f"pto.store_scalar {value.name}, {target.name}[{written.name}] : {target.type}, {scalar}")


@draws("trowexpand")
def expand_rows(k, name):
    element = k.start()
    block = 32 // size_of(element)
    k.apply(name, [k.column(element) if k.flip() else k.tile(element, (k.shape[0], block), (k.valid[0], 1))], element)


@draws(*[f"tcolexpand{operator}" for operator in OPERATORS])
def with_row(k, name):
    element = k.start()
    k.apply(name, [k.tile(element), k.row(element)], element, may_be_in_place=True)


@draws(*[f"trowexpand{operator}" for operator in OPERATORS])
def with_column(k, name):
    element = k.start()
    block, is_column = 32 // size_of(element), k.flip()
    k.has_margins &= is_column
    per_row = k.column(element) if is_column else k.tile(element, (k.shape[0], block), (k.valid[0], block))
    is_reversed = (is_column or k.shape[1] > block) and k.flip()
    ins = [k.tile(element), per_row]
    k.apply(name, ins[::-1] if is_reversed else ins, element, may_be_in_place=not is_reversed)


@draws("trowsum", "trowmax", "trowmin")
def reduce_rows(k, name):
    element, k.values = k.start(), "exact" if name == "trowsum" else "any"
    source = k.tile(element)
    if k.flip():
        whole = out = k.column(element)
    else:
        whole, out = k.window(element, (k.shape[0], 32 // size_of(element)), (k.valid[0], 1))
    k.op(name, [source], out)
    k.keep(whole)


@draws("tcolsum", "tcolmax", "tcolmin")
def reduce_columns(k, name):
    element, k.values = k.start(), "exact" if name == "tcolsum" else "any"
    source, (whole, out) = k.tile(element), k.window(element, (1, k.shape[1]), (1, k.valid[1]))
    k.op(name, [source], out, inside="{isBinary = true}" * (name == "tcolsum" and k.flip()))
    k.keep(whole)


def strided_view(k, pointer, element, valid, pitch):
    """A window from the second column on, of rows that are `pitch` apart."""
    tensor_type, kind = f"!pto.tensor_view<?x?x{element}>", f"!pto.partition_tensor_view<?x?x{element}>"
    shape, strides = k.indices((valid[0], valid[1] + 1)), k.indices((*k.extents([pitch]), 1))
    tensor = k.define(
        f"pto.make_tensor_view {pointer.name}, shape = [{shape}], strides = [{strides}] : {tensor_type}", tensor_type
    )
    window = f"offsets = [{k.indices((0, 1))}], sizes = [{k.indices(k.extents(valid))}]"
    return k.define(f"pto.partition_view {tensor.name}, {window} : {tensor_type} -> {kind}", kind)


@draws("tload", "tstore")
def transfer(k, _):
    element = k.start(k.pick([*NARROW, "i64"]))
    (rows, cols), tile = k.valid, k.ragged(k.valid, element, "vec", k.shape)
    # Rows may overlap at both ends, unless they are added.
    pitch = k.pick([0, cols // 2, cols, cols + 5])
    source = k.pointer(k.sample(element, rows * pitch + cols + 1), element)
    k.op("tload", [strided_view(k, source, element, k.valid, pitch)], tile)
    target = k.output(np.zeros((rows, cols + 3)), element, initial=2)
    adds = "u" not in element and element != "i64" and k.flip()
    k.op(
        "tstore",
        [tile],
        strided_view(k, target, element, k.valid, cols + 3 if adds else k.pick([cols // 2, cols + 3, cols + 3])),
        after="{atomicType = #pto<atomic_type atomic_add>}" * adds,
    )


def factor(k, element, side, valid, shape, compact):
    """A tile in L0. It may be cut from a larger one in L1, whose fractals may be in the other order."""
    layout, first = k.pick(["mat", "turned"]), (k.between(0, 1) * 32, k.between(0, 1) * 32)
    extents = tuple(np.add(first, valid).tolist())
    source = k.ragged(extents, element, layout, tuple(np.add(first, shape)))
    pointer = k.pointer(k.random.integers(-4, 5, extents).ravel(), element)
    k.op("tload", [k.view(pointer, extents, "column" if layout == "turned" else "mat")], source)
    k.label += f" {layout} from {first}"
    out = k.ragged(valid, element, side, shape, compact)
    return k.op("textract", [source, *map(k.constant, first)], out) if any(first) else k.op("tmov", [source], out)


def product(k, element, name="tmatmul"):
    sums = "i32" if element == "i8" else "f32"
    whole = [k.between(1, 2) * 32 if element == "i8" else k.between(1, 4) * 16 for _ in range(3)]
    m, inner, n = (k.pick([extent, 1, k.between(1, extent), k.between(1, extent)]) for extent in whole)
    k.dynamic, compact = k.flip(), k.pick(["", ", compact=1"])
    k.label += f" {element} {m, inner, n} of {whole}, dynamic={k.dynamic}{compact}"
    k.shape, k.valid = whole[::2], (m, n)
    a = factor(k, element, "left", (m, inner), whole[:2], compact)
    b = factor(k, element, "right", (inner, n), whole[1:], compact)
    c = k.ragged((m, n), sums, "acc", k.shape, compact)
    if not compact and not k.dynamic and k.flip():
        # The last columns of a wider tile.
        wide = k.empty((whole[0], whole[2] + 16), sums, "acc")
        kind = f"!pto.tile_buf<{builder.LAYOUTS['acc'].format(f'{whole[0]}x{whole[2]}x{sums}, valid={m}x{n}')}>"
        c = k.define(f"pto.subview {wide.name}[{k.indices((0, 16))}] sizes {k.shape} : {wide.type} -> {kind}", kind)
    if name == "tmatmul.bias":
        row = k.load(k.random.integers(-99, 99, (1, whole[2])), sums, "row")
        k.op(name, [a, b, k.op("tmov", [row], k.empty(row.valid, sums, "bias"))], c)
    else:
        k.op("tmatmul", [a, b], c)
    return k.op(name, [c, a, b], c) if name == "tmatmul.acc" else c


def store_sums(k, ins, element):
    options = ["", "{reluPreMode = #pto<relu_pre_mode normal_relu>}"]
    options += ["{atomicType = #pto<atomic_type atomic_add>}"] * (element != "ui8")
    m, n = k.valid
    view = strided_view(k, k.output(np.zeros((m, n + 3)), element, initial=2), element, k.valid, n + 3)
    k.emit(f"pto.tstore ins({ins}) outs({view}) {k.pick(options)}")


@draws("tmatmul", "tmatmul.acc", "tmatmul.bias", core="cube")
def multiply(k, name):
    element = k.pick(["f16", "bf16", "f32", "i8"])
    store_sums(k, product(k, element, name), "i32" if element == "i8" else k.pick(["f32", "f16", "bf16"]))


@draws("tstore", core="cube")
def store_scaled(k, _):
    element, stored = k.pick([("f16", "i8"), ("f16", "ui8"), ("i8", "i8"), ("i8", "ui8"), ("i8", "f16")])
    sums = product(k, element)
    factors = (k.random.integers(3, 40, (1, k.shape[1])) / 16).astype(np.float32)
    offsets = k.random.integers(-9, 9, factors.shape) * (stored != "f16")
    words = factors.view(np.uint32).astype(np.int64) | (offsets & 511) << 37 | (stored == "i8") << 46
    if k.flip():
        store_sums(k, f"{sums}, {k.constant(words[0, 0], 'i64')}", stored)
    else:
        scales = k.op("tmov", [k.load(words, "ui64", "row")], k.empty(words.shape, "ui64", "scaling"))
        store_sums(k, f"{sums} fp {scales}", stored)


@draws("tload", core="cube")
def load_l1(k, name):
    element, k.dynamic = k.pick(["i8", "f16", "bf16", "f32"]), k.flip()
    valid = rows, cols = k.between(1, 40), k.between(1, 70)
    pitch = k.pick([0, cols // 2, cols + 5])
    source = k.pointer(k.random.integers(-4, 5, rows * pitch + cols + 1), element)
    k.label += f" {element} {valid}, {pitch} apart"
    tile = k.op(name, [strided_view(k, source, element, valid, pitch)], k.empty(valid, element, "mat", shape=(48, 96)))
    keep_from_l1(k, tile, valid)


@draws("texpands", core="cube")
def fill_l1(k, name):
    """Fills one strip of fractals in a loaded tile."""
    element = k.pick(["i8", "f16", "bf16", "f32"])
    rows, width, strips = k.between(1, 3) * 16, 32 // size_of(element), 4
    whole = k.load(k.random.integers(-4, 5, (rows, strips * width)), element, "mat")
    kind = f"!pto.tile_buf<{builder.LAYOUTS['mat'].format(f'{rows}x{width}x{element}')}>"
    place = f"{whole.name}[{k.indices((0, k.between(0, strips - 1) * width))}] sizes [{rows}, {width}]"
    k.op(name, [k.constant(7, element)], k.define(f"pto.subview {place} : {whole.type} -> {kind}", kind))
    keep_from_l1(k, whole, whole.valid)


def keep_from_l1(k, source, valid):
    """L1 cannot be stored, but its product with the identity can."""
    element, cols = source.element, valid[1]
    square = (round_up(cols, max(16, 32 // size_of(element))),) * 2
    shape = (round_up(valid[0], 16), square[1])
    a = k.op("textract", [source, k.constant(0), k.constant(0)], k.empty(valid, element, "left", shape=shape))
    b = k.op(
        "tmov",
        [k.load(np.eye(cols), element, "mat", shape=square)],
        k.empty((cols, cols), element, "right", shape=square),
    )
    k.keep(k.op("tmatmul", [a, b], k.empty(valid, "i32" if element == "i8" else "f32", "acc", shape=shape)))


@draws("tinsert", core="cube")
def return_to_l1(k, name):
    """Puts a product, and then a part of it, among ones in L1."""
    element, sums = k.pick(["f16", "bf16"]), product(k, "f16")
    # The chip writes whole fractals, so the columns next to a ragged edge are not defined.
    (m, n), size = k.valid, 96
    first = (k.between(0, 32), k.between(0, 2) * 16)
    wide = k.op("texpands", [k.constant(1, element)], k.empty((size, size), element, "mat"))
    k.op(name, [sums, *map(k.constant, first)], wide)
    part = k.op("textract", [sums, k.constant(0), k.constant(0)], k.empty((min(m, 16), min(n, 16)), element, "mat"))
    keep_from_l1(k, wide, (size, first[1] + n if n % 16 else size))
    keep_from_l1(k, part, part.valid)


def build_kernels(tile_ops, seed, target):
    """Kernels that use every op between them. Each has several, so that their memory is reused."""
    shuffled = np.random.default_rng(seed).permutation(list(DRAWS["vector"]))
    groups = [("vector", names.tolist()) for names in np.array_split(shuffled, 5)] + [("cube", DRAWS["cube"])] * 2
    for index, (core, names) in enumerate(groups):
        k = Trial([seed, index, int(target[1])], target)
        for name in names:
            k.draw(core, name, tile_ops[name])
        yield k


def compare(k):
    names, source = [name for _, name, *_ in k.expected], k.source()
    tile_ops, calls = (
        harness.run(source, "--target", k.target, *options, save=names, **k.arguments).passes()
        for options in (["--unlowered"], ["--emit", "ascendc"])
    )
    for label, name, element, *_ in k.expected:
        np.testing.assert_array_equal(decode(calls[name], element), decode(tile_ops[name], element), label)


def main(reference, first=0, count=6):
    tile_ops = read_tile_ops(reference)
    odd_ones = tile_ops.keys() ^ (DRAWS["vector"].keys() | DRAWS["cube"].keys())
    assert not odd_ones, f"the dialect and this test differ in {odd_ones}"
    for seed in range(int(first), int(first) + int(count)):
        print("seed", seed, flush=True)
        for target in "a3", "a5":
            for kernel in build_kernels(tile_ops, seed, target):
                compare(kernel)


if __name__ == "__main__":
    main(*sys.argv[1:])
