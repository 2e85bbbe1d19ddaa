"""Recipes that write and read tiles. Whatever is computed ends up in GM, most of the time."""

from typing import NamedTuple

from .builder import statement
from .tiles import CUBE, VECTOR, TileType

INPUTS, OUTPUTS = {"f32": "x", "f16": "h"}, {"f32": "out", "f16": "out16"}
#: The inputs have this many rows more than a tile.
INPUT_SLACK = 32
RECIPES = {}


class Site(NamedTuple):
    """Room for two tiles in an output. Each core of each block has its own."""

    number: int
    core: str
    element: str
    is_atomic: bool


def recipe(weight, *memories):
    """Registers a function that defines a tile in one of `memories`, or returns False if it cannot."""

    def register(function):
        for memory in memories:
            RECIPES.setdefault(memory, {})[function] = weight
        return function

    return register


def apply(b, op, sources, dst, scalar="", options=""):
    names = ", ".join([tile.name for tile in sources] + [scalar] * bool(scalar))
    types = ", ".join([str(tile.type) for tile in sources] + [dst.type.element] * bool(scalar))
    b.emit(dst.type.core, f"pto.{op} ins({names}{options} : {types}) outs({dst.name} : {dst.type})")
    for tile in sources:
        b.mark_read(tile)
    b.mark_written(dst)


def write(b, dst):
    recipes = RECIPES[dst.type.memory]
    if b.choose.weighted(recipes)(b, dst) is False:
        next(iter(recipes))(b, dst)
    return dst


def destination(b, type, apart=frozenset()):
    """A tile to overwrite: a new one, or one from an earlier part of the kernel."""
    spare = [tile for tile in b.hoisted[type.core] if tile.type == type and tile.roots.isdisjoint(apart)]
    spare = [tile for tile in spare if tile not in b.scope.unread]
    return b.choose.pick(spare) if b.choose.chance(0.5) and spare else b.allocate(type)


def source(b, type, dst=None, apart=False):
    """A defined tile from which `dst` may be computed. With `apart`, the two share no bytes."""

    def fits(tile):
        return tile.type == type and (not dst or (tile.roots.isdisjoint(dst.roots) if apart else tile.can_feed(dst)))

    unread, known = list(filter(fits, b.scope.unread)), b.tiles(fits)
    if not b.choose.chance(0.1) and unread:
        return unread[-1]
    if not b.choose.chance(0.4) and known:
        return b.choose.pick(known[::-1])
    fresh = destination(b, type, dst.roots if dst else frozenset())
    if type.memory in ("vec", "mat"):
        load(b, fresh)
        return fresh
    return write(b, fresh)


def _window(b, tensor, row, type):
    name, view = b.name("%w"), type.view
    offsets, sizes = f"[{b.scalar(type.core, row)}, %c0]", f"[%c{type.rows}, %c{type.cols}]"
    whole = f"!pto.tensor_view<?x?x{type.element}>"
    b.emit(
        type.core, f"{name} = pto.partition_view %{tensor}_gm, offsets = {offsets}, sizes = {sizes} : {whole} -> {view}"
    )
    return f"{name} : {view}"


def _output_window(b, site, type):
    row = f"base + {2 * site.number * b.size}"
    if b.scope.indices and b.choose.chance(0.6):
        row += f" + {b.choose.pick(b.scope.indices[::-1])} % 2 * {b.size}"
    return _window(b, OUTPUTS[type.element], row, type)


def _sites(b, type):
    return [site for site in b.output_sites if (site.core, site.element) == (type.core, type.element)]


@recipe(4, "vec", "mat")
def load(b, dst):
    row = " + ".join(b.scope.indices[-2:]) or b.choose.pick(["0", "1", "block"])
    if dst.type.core == VECTOR and b.has_subblocks:
        row += " + subblock"
    b.emit(
        dst.type.core,
        f"pto.tload ins({_window(b, INPUTS[dst.type.element], row, dst.type)}) outs({dst.name} : {dst.type})",
    )
    b.mark_written(dst)


@recipe(1, "vec", "mat")
def read_back(b, dst):
    if not (sites := _sites(b, dst.type)):
        return False
    window = _output_window(b, b.choose.pick(sites[::-1]), dst.type)
    b.emit(dst.type.core, f"pto.tload ins({window}) outs({dst.name} : {dst.type})")
    b.mark_written(dst)


def store(b, tile):
    type = tile.type._replace(element="f16") if tile.type.core == CUBE and b.choose.chance(0.3) else tile.type
    # Float atomics may be reordered, so each has a site to itself.
    earlier = [site for site in _sites(b, type) if not site.is_atomic]
    if b.choose.chance(0.15) and earlier:
        site = b.choose.pick(earlier[::-1])
    else:
        site = Site(len(b.output_sites), type.core, type.element, b.choose.chance(0.3) and type.element == "f32")
        b.output_sites.append(site)
    options = " {atomicType = #pto<atomic_type atomic_add>}" if site.is_atomic else ""
    b.emit(type.core, f"pto.tstore ins({tile.name} : {tile.type}) outs({_output_window(b, site, type)}){options}")
    b.mark_read(tile)


@recipe(6, "vec")
def binary(b, dst):
    sources = [source(b, dst.type, dst)]
    b.mark_read(sources[0])
    apply(b, b.choose.pick(["tadd", "tsub", "tadd", "tmax"]), [*sources, source(b, dst.type, dst)], dst)


@recipe(4, "vec")
def with_scalar(b, dst):
    apply(b, b.choose.pick(["tadds", "tmuls"]), [source(b, dst.type, dst)], dst, f"%half_{dst.type.element}")


@recipe(2, "vec")
def unary(b, dst):
    op = b.choose.pick(["tneg", "tabs", "tmov"])
    apply(b, op, [source(b, dst.type, dst, apart=op == "tmov")], dst)


@recipe(1, "vec")
def fill(b, dst):
    apply(b, "texpands", [], dst, f"%half_{dst.type.element}")


@recipe(3, "vec")
def convert(b, dst):
    other = dst.type._replace(element="f16" if dst.type.element == "f32" else "f32")
    if not other.is_legal:
        return False
    apply(b, "tcvt", [source(b, other, dst, apart=True)], dst)


@recipe(2, "vec")
def subtract_row_maxima(b, dst):
    if dst.type.element != "f32" or dst.type.rows % 8:
        return False
    values = source(b, dst.type, dst)
    scratch, column = b.allocate(dst.type), b.allocate(TileType("vec", dst.type.rows, 1, "f32"))
    apply(b, "trowmax", [values, scratch], column)
    apply(b, "trowexpandsub", [values, column], dst)
    b.forget(column.roots.__contains__)


@recipe(1, "mat")
def narrow(b, dst):
    apply(b, "tmov", [source(b, b.cube_type("acc"))], dst)


@recipe(1, "left", "right")
def move(b, dst):
    apply(b, "tmov", [source(b, b.cube_type("mat"))], dst)


def _operands(b):
    return [source(b, b.cube_type("left")), source(b, b.cube_type("right"))]


@recipe(1, "acc")
def multiply(b, dst):
    apply(b, "tmatmul", _operands(b), dst)


@recipe(2, "acc")
def accumulate(b, dst):
    if dst not in b.scope.tiles:
        return False
    apply(b, "tmatmul.acc", [dst, *_operands(b)], dst)


def advance(b, tile):
    """Uses a tile to compute the next on its way to GM, which it returns."""
    if tile.type.memory == "vec":
        dst = destination(b, tile.type, tile.roots)
        if b.choose.chance(0.5):
            apply(b, "tadd", [tile, source(b, tile.type, dst)], dst)
        else:
            apply(b, "tmuls", [tile], dst, f"%half_{tile.type.element}")
    elif tile.type.memory == "mat":
        dst = destination(b, b.cube_type(b.choose.pick(["left", "right"])))
        apply(b, "tmov", [tile], dst)
    else:
        other = source(b, b.cube_type("right" if tile.type.memory == "left" else "left"))
        dst = destination(b, b.cube_type("acc"))
        apply(b, "tmatmul", [tile, other] if tile.type.memory == "left" else [other, tile], dst)
    return dst


def use(b, tile):
    """Reads a tile, so that its value no longer needs it."""
    if tile.type.memory == "acc" or (tile.type.memory == "vec" and not b.choose.chance(0.6)):
        store(b, tile)
    else:
        advance(b, tile)


def open_window(b, tile, extents):
    """Returns the name of a window on all of a tile, with these valid extents."""
    type, part = tile.type, b.name("%s")
    shape = f"sizes [{type.rows}, {type.cols}] valid [{', '.join(b.scalar(VECTOR, extent) for extent in extents)}]"
    b.emit(VECTOR, f"{part} = pto.subview {tile.name}[%c0, %c0] {shape} : {type} -> {type.open}")
    return part


def copy_valid_part(b, ragged, extents, writes):
    """Computes the valid part of a tile whose type is open from a plain tile, or adds it to one. Returns that tile."""
    type = ragged.type
    plain = source(b, type) if writes else b.allocate(type)
    if not writes:
        load(b, plain)
    part = open_window(b, plain, extents)
    first, result = (part, ragged.name) if writes else (ragged.name, part)
    b.emit(VECTOR, f"pto.tadd ins({first}, {part} : {type.open}, {type.open}) outs({result} : {type.open})")
    (b.mark_read if writes else b.mark_written)(plain)
    return plain


def flush(b):
    """Sends to GM the values that this region has not used."""
    for tile in list(b.scope.unread):
        if tile in b.scope.unread and not b.choose.chance(0.1):
            while tile.type.memory not in ("vec", "acc"):
                tile = advance(b, tile)
            store(b, tile)
    b.scope.unread.clear()


def pick_type(b, core):
    if core == CUBE:
        return b.cube_type(b.choose.pick(["acc", "mat", "left", "right"]))
    type = b.vector_type(b.usual_split, "f16" if b.choose.chance(0.15) else "f32")
    return type if type.is_legal else type._replace(element="f32")


@statement(4)
def compute(b):
    write(b, destination(b, pick_type(b, b.pick_core())))


@statement(5)
def overwrite(b):
    if tiles := b.tiles():
        write(b, b.choose.pick(tiles[::-1]))


@statement(4)
def reread(b):
    if tiles := b.tiles():
        use(b, b.choose.pick(tiles[::-1]))


@statement(0.3)
def many_at_once(b):
    """More loads in flight than a pair of pipes has events."""
    type = b.cube_type("mat") if b.pick_core() == CUBE else pick_type(b, VECTOR)
    tiles = [b.allocate(type) for _ in range(7 + b.choose.below(5))]
    for tile in tiles:
        load(b, tile)
    for tile in reversed(tiles) if b.choose.chance(0.3) else tiles:
        use(b, tile)
