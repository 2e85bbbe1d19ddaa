"""FIFOs, and accesses that keep the count of their objects."""

from dataclasses import dataclass, field
from typing import NamedTuple

from . import ops
from .builder import statement
from .tiles import AXES, CUBE, VECTOR, Tile

PRODUCE, CONSUME = "Produce", "Consume"
MAX_FLAGS = 11
MAX_OCCUPIED = 4


@dataclass(eq=False)
class Fifo:
    name: str
    types: dict
    split: str
    #: The depth that the generator's own order needs, and the largest acquire at each port.
    needed: int = 1
    largest: dict = field(default_factory=lambda: {PRODUCE: 1, CONSUME: 1})
    #: Whether it is one of many that have to share their flags, and so may be used only in their order.
    shares_flags: bool = False
    #: A depth that it states, whatever it needs.
    depth: int = 0
    #: The ports that get the GM slot itself.
    views: tuple = ()
    #: The valid extents that every acquire gives, if any, and the ports whose type has `valid=?x?`. Without that, the
    #: consumer's tiles are padded.
    valid: tuple = ()
    opens: tuple = ()
    #: If it is written as two FIFOs and a link: what lies between them. That is "gm", or the type at the first's end.
    joint: str = ""
    repeat: int = 1
    initial: int = 0

    def spell(self, port):
        """The type of an end, as its acquires return it."""
        type = self.types[port]
        if port in self.views:
            return type._replace(element=self.types[CONSUME].element).view
        if port in self.opens:
            return type.open
        return type.padded if self.valid and port == CONSUME else str(type)

    def name_at(self, port):
        return self.name + "_on" * bool(self.joint and port == CONSUME)

    def is_copied(self, port):
        """Whether statements see copies of this end's objects, since those are no plain tiles."""
        return port in self.views or port in self.opens

    @property
    def cores(self):
        return self.types[PRODUCE].core, self.types[CONSUME].core

    @property
    def crosses(self):
        return self.cores[0] != self.cores[1]


class End(NamedTuple):
    #: How many objects the end holds at least, all of them defined, and a number that grows with each release.
    held: int = 0
    released: int = 0


class Counts(NamedTuple):
    Produce: End = End()
    Consume: End = End()
    #: How many objects the producer holds at most, and how many have been sent but not released by the consumer.
    reserved: int = 0
    queued: int = 0


def _split(b):
    return b.choose.pick(["rows", "", "cols"]) if b.choose.chance(0.2) else b.usual_split


def _down(b):
    split, element = _split(b), "f16" if b.choose.chance(0.2) else "f32"
    consumed = b.vector_type(split, element)
    return b.cube_type("acc"), consumed if consumed.is_legal else consumed._replace(element="f32"), split


def _up(b):
    split = _split(b)
    if not b.vector_type(split, "f16").is_legal:
        split = "rows"
    return b.vector_type(split, "f16"), b.cube_type("mat"), split


def _ring(core):
    return lambda b: (*[ops.pick_type(b, core)] * 2, "")


def _moved(b):
    source, target = b.choose.pick([("mat", "left"), ("mat", "right"), ("acc", "mat")])
    return b.cube_type(source), b.cube_type(target), ""


#: The cores at the two ends, the weight, and a function that gives the two types and the split.
KINDS = [
    ((VECTOR, VECTOR), 2, _ring(VECTOR)),
    ((CUBE, CUBE), 1, _ring(CUBE)),
    ((CUBE, CUBE), 1, _moved),
    ((CUBE, VECTOR), 5, _down),
    ((VECTOR, CUBE), 4, _up),
]


def counts(b, fifo):
    return b.scope.counts.get(fifo, Counts())


def update(b, fifo, **changes):
    now = b.scope.counts[fifo] = counts(b, fifo)._replace(**changes)
    fifo.needed = max(fifo.needed, now.reserved + now.queued)


def room(b, fifo):
    return MAX_OCCUPIED - counts(b, fifo).queued


def is_free(b, fifo):
    return not fifo.shares_flags and fifo not in b.scope.frozen and fifo not in b.scope.locked


def pick(b, ends=None):
    """A FIFO, perhaps a new one, through which an object can be sent here. None if there is no such FIFO."""

    def runs(cores):
        return b.scope.lines.keys() >= set(cores) and ends in (None, cores) and (len(set(cores)) == 1 or may_cross)

    may_cross = not b.scope.diverges
    known = [fifo for fifo in b.fifos if runs(fifo.cores) and is_free(b, fifo) and room(b, fifo) > 0]
    may_cross &= b.flags + 2 <= MAX_FLAGS
    kinds = {make: weight for cores, weight, make in KINDS if runs(cores)}
    if (not b.choose.chance(0.35) and known) or not kinds:
        return b.choose.pick(known[::-1]) if known else None
    produced, consumed, split = b.choose.weighted(kinds)(b)
    b.fifos.append(Fifo(b.name("@f"), {PRODUCE: produced, CONSUME: consumed}, split))
    b.flags += 2 * b.fifos[-1].crosses
    _add_options(b, b.fifos[-1])
    return b.fifos[-1]


def _add_raggedness(b, fifo):
    whole = b.cube_type("acc") if fifo.crosses else fifo.types[PRODUCE]
    fifo.valid = tuple(b.choose.pick([full, "n * 5", full // 2 + 1, "m * 8", 0]) for full in (whole.rows, whole.cols))
    if not fifo.crosses or b.choose.chance(0.5):
        fifo.opens = tuple(port for port, type in fifo.types.items() if type.core == VECTOR)


def _add_joint(b, fifo):
    consumed = fifo.types[CONSUME]
    fifo.joint = b.choose.pick([str(consumed), consumed.view] + ["gm"] * (not fifo.views))
    if fifo.joint == str(b.cube_type("mat")):
        fifo.types[CONSUME] = b.cube_type(b.choose.pick(["left", "right"]))


def _add_options(b, fifo):
    if fifo.crosses:
        fifo.views = tuple(port for port in fifo.types if b.choose.chance(0.15))
    if VECTOR in fifo.cores and not fifo.views and b.choose.chance(0.25):
        _add_raggedness(b, fifo)
    elif fifo.crosses and CONSUME not in fifo.views and b.choose.chance(0.2):
        _add_joint(b, fifo)
    if b.choose.chance(0.1):
        fifo.repeat = 2
    filler = PRODUCE if fifo.cores[0] == VECTOR else CONSUME
    has_tiles = filler not in fifo.views and fifo.joint not in ("gm", fifo.types[filler].view)
    if not b.scope.nesting and fifo.types[filler].core == VECTOR and has_tiles and b.choose.chance(0.2):
        fifo.initial = 1 + b.choose.below(2 // fifo.repeat)
        update(b, fifo, queued=fifo.initial * fifo.repeat)


def _emit_acquire(b, fifo, port, names):
    type, spelt = fifo.types[port], fifo.spell(port)
    valid = f" valid [{', '.join(b.scalar(type.core, extent) for extent in fifo.valid)}]" if fifo.valid else ""
    is_padded = spelt == type.padded
    results, types = ", ".join(name + "_padded" * is_padded for name in names), ", ".join([spelt] * len(names))
    b.emit(type.core, f"{results} = objectfifo.acquire {fifo.name_at(port)} ({port}, {len(names)}){valid} : {types}")
    for name in names if is_padded else ():
        b.emit(type.core, f"{name} = pto.treshape {name}_padded : {spelt} -> {type}")


def _copy_slot(b, fifo, port, slot):
    """Loads a view into a tile, or stores one to it, whole or in two pieces. Returns the tile."""
    type, view = fifo.types[port], fifo.spell(port)
    tile = ops.source(b, type) if port == PRODUCE else b.allocate(type)
    pieces = [(f"{tile.name} : {type}", f"{slot} : {view}")]
    if type.memory == "vec" and tile.is_whole and b.choose.chance(0.5):
        half, pieces = type._replace(rows=type.rows // 2), []
        for row in (half.rows, 0):
            part, window = b.name("%s"), b.name("%w")
            place = f"offsets = [%c{row}, %c0], sizes = [%c{half.rows}, %c{half.cols}]"
            b.emit(VECTOR, f"{window} = pto.partition_view {slot}, {place} : {view} -> {half.view}")
            sizes = f"sizes [{half.rows}, {half.cols}]"
            b.emit(VECTOR, f"{part} = pto.subview {tile.name}[%c{row}, %c0] {sizes} : {type} -> {half}")
            pieces.append((f"{part} : {half}", f"{window} : {half.view}"))
    for local, far in pieces:
        b.emit(
            type.core,
            f"pto.tstore ins({local}) outs({far})" if port == PRODUCE else f"pto.tload ins({far}) outs({local})",
        )
    (b.mark_read if port == PRODUCE else b.mark_written)(tile)
    return tile


def own_extent(extent, type, split, axis):
    """A vector core's part of the valid rows or columns of an object."""
    full = type[1 + axis]
    return f"min(max({extent} - subblock * {full}, 0), {full})" if split == AXES[axis] else f"min({extent}, {full})"


def drop_objects(b, fifo, port=None, below=float("inf")):
    b.forget(lambda root: root[0] is fifo and port in (None, root[1]) and root[2] < below)


def acquire(b, fifo, port, count=1):
    """Returns the objects. The producer writes those that are new."""
    type, end = fifo.types[port], getattr(counts(b, fifo), port)
    objects = [Tile(b.name("%o"), type, frozenset([(fifo, port, end.released + i)])) for i in range(count)]
    _emit_acquire(b, fifo, port, [tile.name for tile in objects])
    fifo.largest[port] = max(fifo.largest[port], count)
    update(b, fifo, **{port: end._replace(held=max(end.held, count))})
    if port == PRODUCE:
        update(b, fifo, reserved=max(counts(b, fifo).reserved, count))
    if port in fifo.views:
        return [_copy_slot(b, fifo, port, tile.name) for tile in objects]
    if port in fifo.opens:
        extents = [own_extent(fifo.valid[axis], type, fifo.split, axis) for axis in (0, 1)]
        return [ops.copy_valid_part(b, tile, extents, writes=port == PRODUCE) for tile in objects]
    if port == CONSUME and fifo.repeat > 1:
        # These are read-only, so no other statement gets to know of them.
        for tile in objects[end.held :]:
            ops.use(b, tile)
        return objects
    b.scope.tiles += objects[: end.held]
    for tile in objects[end.held :]:
        if port == PRODUCE:
            b.mark_read(ops.write(b, tile))
        else:
            b.mark_written(tile)
    return objects


def release(b, fifo, port, count=1):
    """Acquires first if that many objects may not be held."""
    if getattr(counts(b, fifo), port).held < count:
        acquire(b, fifo, port, count)
    before = counts(b, fifo)
    end = getattr(before, port)
    leaving = {(fifo, port, end.released + i) for i in range(count)}
    for tile in list(b.scope.unread):
        if port == CONSUME and not leaving.isdisjoint(tile.roots) and not b.choose.chance(0.05):
            ops.use(b, tile)
    b.emit(fifo.types[port].core, f"objectfifo.release {fifo.name_at(port)} ({port}, {count})")
    drop_objects(b, fifo, port, end.released + count)
    changes = {"queued": before.queued - count}
    if port == PRODUCE:
        changes = {"queued": before.queued + count * fifo.repeat, "reserved": before.reserved - count}
    update(b, fifo, **{port: End(end.held - count, end.released + count)}, **changes)


def settle(b, fifo, queued, reserved=float("inf")):
    """Sends and takes objects until `queued` are on their way, and the producer holds at most `reserved`."""
    if counts(b, fifo).reserved > reserved:
        release(b, fifo, PRODUCE, counts(b, fifo).reserved - reserved)
    while counts(b, fifo).queued < queued:
        release(b, fifo, PRODUCE)
    while (surplus := counts(b, fifo).queued - queued) > 0:
        release(b, fifo, CONSUME, surplus if b.choose.chance(0.3) else 1)


def create_sharing(b, ends, depth):
    produced, consumed, split = (_down if ends == (CUBE, VECTOR) else _up)(b)
    b.fifos.append(Fifo(b.name("@f"), {PRODUCE: produced, CONSUME: consumed}, split, shares_flags=True, depth=depth))
    b.flags += 2
    return b.fifos[-1]


def _pick_transport(b, fifo):
    if not fifo.crosses or fifo.shares_flags or fifo.needed > MAX_OCCUPIED + 1:
        return []
    # A pipe hands out one view at a time.
    is_pipe = b.has_pipes and all(fifo.largest[port] == 1 for port in fifo.views)
    pipe = ['transport = "pipe"' if is_pipe else 'transport = "flags"']
    return b.choose.pick([[], [], [], pipe, ["batch = 2 : i32"], pipe, ["batch = 3 : i32"]])


def _create(name, ends, depth, split, options, *types):
    parts = [f"depth {depth}"] * bool(depth) + [f"split {split}"] * bool(split)
    parts += ["{" + ", ".join(options) + "}"] * bool(options)
    return " ".join([f"objectfifo.create {name} {' -> '.join(ends)}", *parts, ":", " -> ".join(types)])


def _declare_linked(b, fifo, depth, options):
    """The two FIFOs, and the link between them."""
    (source, target), (produced, consumed) = fifo.cores, map(fifo.spell, fifo.types)
    repeats = [[f"repeat = {fifo.repeat} : i32"] * (fifo.repeat > 1), []][:: b.choose.pick([1, -1])]
    name = fifo.name_at(CONSUME)
    if fifo.joint == "gm":
        depth = depth if depth and depth <= 7 else None
        first = _create(fifo.name, (source, "gm"), depth, fifo.split * (source == VECTOR), repeats[0], produced)
        second = _create(name, ("gm", target), depth, fifo.split * (target == VECTOR), repeats[1], consumed)
    else:
        b.allocated["vec" if target == VECTOR else "mat"] += 2 * b.size**2 * 2
        first = _create(fifo.name, fifo.cores, depth, fifo.split, options + repeats[0], produced, fifo.joint)
        second = _create(name, (target, target), b.choose.pick([None, fifo.largest[CONSUME]]), "", repeats[1], consumed)
    return f"{first}\n{second}\nobjectfifo.link {fifo.name} -> {name}"


def declare(b, fifo):
    """The FIFO's `create` op, once all its accesses are known."""
    produced, consumed = fifo.types.values()
    depth = b.choose.pick([fifo.needed, None, fifo.needed, None, fifo.needed + 1, fifo.needed + 3])
    if fifo.shares_flags:
        depth = fifo.depth or (depth and min(depth, fifo.needed + 1))
    local_ports = [PRODUCE, CONSUME] if fifo.crosses else [CONSUME] if produced != consumed else []
    local_ports = [port for port in local_ports if port not in fifo.views]
    local = {port: fifo.largest[port] + b.choose.below(3) for port in local_ports if b.choose.chance(0.2)}
    local = {} if fifo.joint else local
    for port in local_ports:
        b.allocated[fifo.types[port].memory] += fifo.types[port].bytes * local.get(port, fifo.largest[port])
    if not fifo.crosses:
        b.allocated[produced.memory] += produced.bytes * (depth or fifo.needed)
    options = [f"{port.lower()}r_depth = {n} : i32" for port, n in local.items()] + _pick_transport(b, fifo)
    options += [f"initial = {[1.5, -2.0][: fifo.initial]}"] * bool(fifo.initial)
    if fifo.joint:
        return _declare_linked(b, fifo, depth, options)
    options += [f"repeat = {fifo.repeat} : i32"] * (fifo.repeat > 1)
    return _create(fifo.name, fifo.cores, depth, fifo.split, options, *map(fifo.spell, fifo.types))


@statement(8)
def transfer(b):
    if not (fifo := pick(b)):
        return
    count = min(b.choose.weighted({1: 6, 2: 2, 3: 1}), room(b, fifo))
    acquire(b, fifo, PRODUCE, count)
    b.aside()
    release(b, fifo, PRODUCE, count)
    b.aside()
    if count := min(count, counts(b, fifo).queued):
        acquire(b, fifo, CONSUME, count)
        b.aside()
    if count := min(count, counts(b, fifo).queued):
        release(b, fifo, CONSUME, count)


@statement(6)
def single_access(b):
    """Any one acquire or release that can go ahead. The end of the region makes up for it."""
    if not (fifo := pick(b)):
        return
    port = b.choose.pick([PRODUCE, CONSUME]) if counts(b, fifo).queued else PRODUCE
    limit = room(b, fifo) if port == PRODUCE else counts(b, fifo).queued
    b.choose.pick([release, acquire])(b, fifo, port, min(b.choose.weighted({1: 4, 2: 2, 3: 1}), limit))


@statement(1)
def look_ahead(b):
    """An acquire without a release, which one core can make alone."""
    fifos = [f for f in b.fifos if counts(b, f).queued and f.cores[1] in b.scope.lines and f not in b.scope.locked]
    if fifos and not b.scope.diverges:
        fifo = b.choose.pick(fifos)
        acquire(b, fifo, CONSUME, 1 + b.choose.below(counts(b, fifo).queued))
