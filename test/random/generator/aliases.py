"""Statements that give one tile's bytes a second name."""

from dataclasses import dataclass

from . import control, fifos, ops
from .builder import statement
from .fifos import CONSUME, PRODUCE
from .tiles import Tile


@dataclass
class Carried:
    """The tiles that a loop carries: their values before it, inside it, at its yield and after it."""

    initial: list = ()
    inside: list = ()
    yielded: list = ()
    after: list = ()

    @property
    def core(self):
        return self.initial[0].type.core if self.initial else None

    def start(self, b, initial):
        roots = frozenset().union(*(tile.roots for tile in initial))
        self.initial = initial
        self.inside, self.after = ([Tile(b.name("%a"), tile.type, roots) for tile in initial] for _ in range(2))

    def _types(self):
        return ", ".join(str(tile.type) for tile in self.initial)

    def clause(self):
        pairs = (f"{inside.name} = {initial.name}" for inside, initial in zip(self.inside, self.initial, strict=True))
        return f" iter_args({', '.join(pairs)}) -> ({self._types()})"

    def results(self):
        return ", ".join(tile.name for tile in self.after) + " = "

    def terminator(self):
        return f"scf.yield {', '.join(tile.name for tile in self.yielded)} : {self._types()}"


def _touch(b, tile):
    b.scope.tiles.append(tile)
    (ops.write if b.choose.chance(0.5) else ops.use)(b, tile)


def _pick_pair(b):
    """Two whole tiles of one type."""
    tiles = b.tiles(lambda tile: tile.is_whole)
    first = b.choose.pick(tiles[::-1]) if tiles else ops.source(b, ops.pick_type(b, b.pick_core()))
    others = [tile for tile in tiles if tile.type == first.type and tile != first]
    return [first, b.choose.pick(others) if b.choose.chance(0.5) and others else ops.write(b, b.allocate(first.type))]


@statement(3)
def subview(b):
    if not (tiles := b.tiles(lambda tile: tile.type.memory == "vec")):
        return
    whole, axis = b.choose.pick(tiles[::-1]), b.choose.pick(["rows", "rows", "cols"])
    extent = getattr(whole.type, axis) // 2
    part = Tile(b.name("%a"), whole.type._replace(**{axis: extent}), whole.roots, is_whole=False)
    if part.type.is_legal:
        start = b.scalar("vector", b.choose.pick([0, extent, *(f"{i} % 2 * {extent}" for i in b.scope.indices)]))
        window = f"[{start}, %c0]" if axis == "rows" else f"[%c0, {start}]"
        sizes = f"[{part.type.rows}, {part.type.cols}]"
        b.emit("vector", f"{part.name} = pto.subview {whole.name}{window} sizes {sizes} : {whole.type} -> {part.type}")
        _touch(b, part)
        b.mark_written(whole)


@statement(1.5)
def reshape(b):
    if not (tiles := b.tiles(lambda tile: tile.type.memory == "vec" and tile.is_whole)):
        return
    whole = b.choose.pick(tiles[::-1])
    _, rows, cols, _ = whole.type
    rows, cols = (rows * 2, cols // 2) if rows < b.size else (rows // 2, cols * 2)
    other = Tile(b.name("%a"), whole.type._replace(rows=rows, cols=cols), whole.roots, is_whole=False)
    if other.type.is_legal and cols <= b.size:
        b.emit("vector", f"{other.name} = pto.treshape {whole.name} : {whole.type} -> {other.type}")
        _touch(b, other)
        b.mark_written(whole)


@statement(1.5)
def select(b):
    first, second = _pick_pair(b)
    type, chosen = first.type, Tile(b.name("%a"), first.type, first.roots | second.roots)
    condition = b.scalar(type.core, control.pick_condition(b))
    if b.choose.chance(0.3):
        b.emit(type.core, f"{chosen.name} = arith.select {condition}, {first.name}, {second.name} : {type}")
    else:
        b.scope.lines[type.core] += [
            f"{chosen.name} = scf.if {condition} -> ({type}) {{",
            f"scf.yield {first.name} : {type}",
            "} else {",
            f"scf.yield {second.name} : {type}",
            "}",
        ]
    _touch(b, chosen)


@statement(1.5)
def ping_pong(b):
    """A loop that fills one tile while it uses the other, and swaps them."""
    if not b.can_nest():
        return
    pair, carried = _pick_pair(b), Carried()
    with control.loop(b, carried=carried):
        b.scope.frozen |= {root[0] for tile in pair for root in tile.roots if isinstance(root, tuple)}
        carried.start(b, pair)
        carried.yielded = current, following = carried.inside[::-1]
        b.scope.tiles += carried.inside
        b.mark_read(ops.write(b, following))
        ops.use(b, current)
        b.block(0, 2)
    _touch(b, carried.after[0])


@statement(0.7)
def carried_object(b):
    """A loop that acquires at the end of one trip the object that the next uses."""
    if not b.can_nest() or not (fifo := fifos.pick(b)) or fifo.repeat > 1 or fifo.is_copied(CONSUME):
        return
    fifos.release(b, fifo, PRODUCE)
    carried = Carried()
    carried.start(b, fifos.acquire(b, fifo, CONSUME))
    with control.loop(b, releases=[fifo], carried=carried):
        fifos.update(b, fifo, Consume=fifos.counts(b, fifo).Consume._replace(held=1))
        b.mark_written(carried.inside[0])
        fifos.release(b, fifo, CONSUME)
        fifos.release(b, fifo, PRODUCE)
        carried.yielded = fifos.acquire(b, fifo, CONSUME)
    ops.use(b, carried.after[0])
