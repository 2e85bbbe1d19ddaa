"""Fills, links and drains. Each serves a loop of its own, so its count is known."""

from . import control, fifos, ops
from .builder import statement
from .fifos import CONSUME, PRODUCE
from .tiles import CUBE, VECTOR


def _declare(b, ends, type, spelling, hold, split=""):
    """Returns the name of a new FIFO, and how often it repeats its objects."""
    name, repeat = b.name("@g"), b.choose.weighted({1: 5, 2: 1, 3: 1})
    depth = b.choose.pick([None, None, hold, hold + 1])
    b.allocated[type.memory] += type.bytes * (depth or hold)
    parts = [f"depth {depth}"] * bool(depth) + [f"split {split}"] * bool(split)
    parts += [f"{{repeat = {repeat} : i32}}"] * (repeat > 1)
    b.streams.append(f"objectfifo.create {name} {ends} {' '.join(parts)} : {spelling}")
    return name, repeat


def _supply(b, op, fifo, counts, tensor, type, row, rows, lines=None, may_loop=True):
    """Emits a fill or a drain for each count. `row` and `rows` are expressions in `{o}`, the object's number."""
    lines = b.scope.lines[type.core] if lines is None else lines

    def scalar(expression):
        return b.scalar(None, expression, lines)

    def emit(count, skipped=0):
        number, view = b.name("g"), f"!pto.partition_tensor_view<?x{type.cols}x{type.element}>"
        lines.extend([f"objectfifo.{op} {fifo} count {scalar(count)} {{", f"^bb0(%{number}: index):"])
        first, height = (scalar(str(each).format(o=f"({number} + {skipped})")) for each in (row, rows))
        place = f"offsets = [{first}, %c0], sizes = [{height}, %c{type.cols}]"
        whole = f"!pto.tensor_view<?x?x{type.element}>"
        lines.append(f"%{number}_view = pto.partition_view %{tensor}_gm, {place} : {whole} -> {view}")
        lines.extend([f"objectfifo.yield %{number}_view : {view}", "}"])

    def in_a_loop(count):
        trip = b.name("k")
        lines.append(f"scf.for %{trip} = %c0 to {scalar(count)} step %c1 {{")
        emit(1, trip)
        lines.append("}")

    def in_either_arm(count):
        lines.append(f"scf.if {scalar('n > 2')} {{")
        emit(count)
        lines.append("} else {")
        emit(count, 1)
        lines.append("}")

    for count in counts:
        b.choose.weighted({emit: 6, in_a_loop: int(may_loop), in_either_arm: 1})(count)


def _acquire(b, fifo, port, type, count, spelling):
    tiles = [b.name_tile("%o", type) for _ in range(count)]
    suffix = "_padded" * (spelling == type.padded)
    results, types = ", ".join(tile.name + suffix for tile in tiles), ", ".join([spelling] * count)
    b.emit(type.core, f"{results} = objectfifo.acquire {fifo} ({port}, {count}) : {types}")
    for tile in tiles if suffix else ():
        b.emit(type.core, f"{tile.name} = pto.treshape {tile.name}{suffix} : {spelling} -> {type}")
    return tiles


def _produce(b, fifo, type, trips, batch=1):
    with control.loop(b, [type.core], bounds=(0, trips, 1)):
        b.scope.indices = b.scope.indices[:-1]
        for tile in _acquire(b, fifo, PRODUCE, type, batch, str(type)):
            ops.write(b, tile)
            b.forget(tile.roots.__contains__)
            b.aside()
        b.emit(type.core, f"objectfifo.release {fifo} ({PRODUCE}, {batch})")


def _consume(b, fifo, type, total, width=1, spelling=None):
    """Slides a window over `total` objects."""
    spelling = spelling or str(type)
    with control.loop(b, [type.core], bounds=(width - 1, total, 1)):
        # The trips are too many to index the inputs with.
        b.scope.indices = b.scope.indices[:-1]
        for tile in _acquire(b, fifo, CONSUME, type, width, spelling):
            b.aside()
            ops.use(b, tile)
        b.emit(type.core, f"objectfifo.release {fifo} ({CONSUME}, 1)")
    if width > 1:
        _acquire(b, fifo, CONSUME, type, 1, spelling)
        b.emit(type.core, f"objectfifo.release {fifo} ({CONSUME}, 1)")


def _add_site(b, element, start="base"):
    """The first row of an object's place in an output. Later statements leave it alone, as they do an atomic site."""
    b.output_sites.append(site := ops.Site(len(b.output_sites), None, element, True))
    return f"{start} + {2 * site.number * b.size} + {{o}} % 2 * {b.size}"


def _link(b, source, target):
    b.streams.append(f"objectfifo.link {source} -> {target}" + " by cols" * b.choose.chance(0.2))


def _pick_counts(b, least=0):
    return b.choose.pick([[f"n + {least}"], [2], [f"m + {least}"], [1, "m"]])


@statement(2.5)
def filled(b):
    if not b.can_nest():
        return
    core, width = b.pick_core(), b.choose.weighted({1: 4, 2: 1})
    type = b.cube_type("mat") if core == CUBE else ops.pick_type(b, VECTOR)
    pieces = b.choose.pick([0, 0, 1, 2]) if 2 * type.rows <= b.size + 16 else 0
    large = type._replace(rows=type.rows * max(pieces, 1))
    split = "rows" if core == VECTOR and b.has_subblocks and large.rows <= 16 and b.choose.chance(0.3) else ""
    is_ragged = core == VECTOR and b.choose.chance(0.3)
    spelling = large.padded if is_ragged else str(large)
    tensor, row = ops.INPUTS[type.element], "{o} % 16"
    if core == CUBE and pieces == 1 and b.choose.chance(0.5):
        spelling, tensor, row = large.transposed, "h_turned", 0
    fifo, copies = _declare(b, f"gm -> {core}", large, spelling, 1 if pieces else width, split)
    counts, height = _pick_counts(b, width - 1), large.rows * (2 if split else 1)
    rows = f"min({{o}} * 5 + n, {height})" if is_ragged else height
    _supply(b, "fill", fifo, counts, tensor, type, row, rows)
    if pieces:
        type = b.cube_type(b.choose.pick(["left", "right"])) if core == CUBE else type
        source, spelling = fifo, str(type)
        fifo, repeat = _declare(b, f"{core} -> {core}", type, spelling, width)
        _link(b, source, fifo)
        copies *= pieces * repeat
    _consume(b, fifo, type, f"({' + '.join(map(str, counts))}) * {copies}", width, spelling)


@statement(1.5)
def drained(b):
    if not b.can_nest():
        return
    core, batch = b.pick_core(), b.choose.weighted({1: 4, 2: 1})
    type = b.cube_type("acc") if core == CUBE else ops.pick_type(b, VECTOR)
    split = "rows" if core == VECTOR and _may_split(b) and type.rows < b.size and b.choose.chance(0.3) else ""
    element = "f16" if core == CUBE and b.choose.chance(0.3) else type.element
    fifo, repeat = _declare(b, f"{core} -> gm", type, str(type), batch, split)
    counts, row = _pick_counts(b), _add_site(b, element, "first" if split else "base")
    height = type.rows * (2 if split else 1)
    rows = f"min({{o}} * 3, {height})" if b.choose.chance(0.3) else height
    scaled = [f"({count}) * {batch * repeat}" for count in counts]
    _supply(b, "drain", fifo, scaled, ops.OUTPUTS[element], type._replace(element=element), row, rows)
    _produce(b, fifo, type, " + ".join(map(str, counts)), batch)


def _may_split(b):
    return b.has_subblocks and not b.scope.diverges


@statement(0.7)
def filled_with_open_types(b):
    """Each object takes its extents from its view, and so do the pieces that a link cuts from it."""
    if not b.can_nest() or VECTOR not in b.scope.lines:
        return
    type, pieces = b.vector_type("rows", "f32"), b.choose.pick([0, 2])
    piece, count = type._replace(rows=type.rows // max(pieces, 1)), b.choose.pick(["n", 3])
    split = "rows" * (_may_split(b) and b.choose.chance(0.5))
    fifo, repeat = _declare(b, "gm -> vector", type, type.open, 1, split)
    rows = f"min(n * 5, {type.rows * (2 if split else 1)})"
    _supply(b, "fill", fifo, [count], "x", type, "{o} % 2", rows)
    inner = 1
    if pieces:
        source, (fifo, inner) = fifo, _declare(b, "vector -> vector", piece, piece.open, 1)
        _link(b, source, fifo)
    with control.loop(b, [VECTOR], bounds=(0, f"{count} * {repeat * max(pieces, 1) * inner}", 1)) as trip:
        b.scope.indices = b.scope.indices[:-1]
        (tile,) = _acquire(b, fifo, CONSUME, piece, 1, piece.open)
        own = f"{fifos.own_extent(rows, type, split, 0)} - {trip} // {inner} % {max(pieces, 1)} * {piece.rows}"
        ops.copy_valid_part(b, tile, [f"min(max({own}, 0), {piece.rows})", piece.cols], writes=False)
        b.emit(VECTOR, f"objectfifo.release {fifo} ({CONSUME}, 1)")


def _cross(b, ends, produced, consumed):
    """Declares a FIFO between the cores that is split by rows."""
    b.flags += 2
    b.allocated[produced.memory] += produced.bytes
    return _declare(b, ends, consumed, f"{produced} -> {consumed}", 1, "rows")


def _fill_through_vector(b, count):
    half, mat = b.vector_type("rows", "f16"), b.cube_type("mat")
    source, first = _declare(b, "gm -> vector", half, str(half), 1, "rows")
    target, second = _cross(b, "vector -> cube", half, mat)
    _link(b, source, target)
    _supply(b, "fill", source, [count], "h", half, "{o} % 16", b.size, b.shared)
    _consume(b, target, mat, f"{count} * {first * second}")


def _drain_through_vector(b, count):
    acc, half = b.cube_type("acc"), b.vector_type("rows", b.choose.pick(["f32", "f16"]))
    source, first = _cross(b, "cube -> vector", acc, half)
    target, second = _declare(b, "vector -> gm", half, str(half), 1, "rows")
    _link(b, source, target)
    row, total = _add_site(b, half.element, "first"), f"{count} * {first * second}"
    _supply(b, "drain", target, [total], ops.OUTPUTS[half.element], half, row, b.size, b.shared)
    _produce(b, source, acc, count)


def _cut_on_arrival(b, count):
    """The vector cores use the pieces, or copy them to GM."""
    acc, half = b.cube_type("acc"), b.vector_type("rows", "f32")
    piece, to_gm = half._replace(rows=half.rows // 2), b.choose.chance(0.5)
    if b.choose.chance(0.3):
        source, first = _declare(b, "gm -> vector", half, str(half), 1, "rows")
        _supply(b, "fill", source, [count], "x", half, "{o} % 16", b.size)
    else:
        source, first = _cross(b, "cube -> vector", acc, half)
        _produce(b, source, acc, count)
    target, second = _declare(b, f"vector -> {'gm' if to_gm else 'vector'}", piece, str(piece), 1)
    b.allocated["vec"] += piece.bytes
    _link(b, source, target)
    total = f"{count} * {2 * first * second}"
    if to_gm:
        # A drain that makes the vector cores copy has to take all the repeats of its objects.
        _supply(b, "drain", target, [total], "out", piece, _add_site(b, "f32"), piece.rows, may_loop=second == 1)
    else:
        _consume(b, target, piece, total)


@statement(1.5)
def linked_across_cores(b):
    if len(b.scope.lines) == 2 and b.can_nest() and b.flags + 2 <= fifos.MAX_FLAGS:
        # The first two have their fill or drain above the sections, where it runs once.
        kinds = [_cut_on_arrival] + [_fill_through_vector, _drain_through_vector] * (not b.scope.nesting)
        b.choose.pick(kinds)(b, b.choose.pick(["n", 2, "m"]))
