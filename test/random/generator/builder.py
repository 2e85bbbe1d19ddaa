"""The kernel so far, and what is known at the point where it grows."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace

from arith import Arith

from .tiles import CUBE, VECTOR, Tile, TileType

STATEMENTS = {}
MAX_NESTING = 3


def statement(weight):
    """Registers a function that appends something to a builder, or does nothing where it does not apply."""

    def register(function):
        STATEMENTS[function] = weight
        return function

    return register


@dataclass
class Scope:
    #: The text of each core that runs this region.
    lines: dict
    #: The tiles whose contents are defined, and those of them with a value that has not been used yet.
    tiles: list = field(default_factory=list)
    unread: list = field(default_factory=list)
    #: The variables of the loops around.
    indices: tuple = ()
    #: What each FIFO holds.
    counts: dict = field(default_factory=dict)
    #: FIFOs on which nothing may be released here, and those which may not be touched at all.
    frozen: frozenset = frozenset()
    locked: frozenset = frozenset()
    #: Whether only one of the vector cores may get here.
    diverges: bool = False
    nesting: int = 0
    is_called: bool = False

    def enter(self, cores):
        return replace(
            self,
            lines={core: [] for core in cores},
            tiles=list(self.tiles),
            unread=[],
            counts=dict(self.counts),
            nesting=self.nesting + 1,
        )


class Builder:
    def __init__(self, choices, has_pipes):
        self.choose, self.has_pipes = choices, has_pipes
        self.cores = choices.weighted({(VECTOR,): 2, (CUBE,): 1, (CUBE, VECTOR): 9})
        #: The extent of the cube core's square tiles.
        self.size = choices.weighted({16: 15, 32: 4, 64: 1})
        self.usual_split = choices.weighted({"rows": 3, "": 1, "cols": 1})
        #: A vector-only kernel has one core for each block unless it asks for its sub-block.
        self.has_subblocks = VECTOR in self.cores and (CUBE in self.cores or choices.chance(0.5))
        self.scope = Scope({core: [] for core in self.cores})
        self.fifos, self.pipes, self.functions, self.output_sites = [], [], [], []
        #: The lines that declare FIFOs with an end in GM and their links, and the lines that stand above the sections.
        self.streams, self.shared = [], []
        #: The cross-core ids that the kernel needs if none are shared.
        self.flags = 0
        #: The tiles that each core declares at its top, and the bytes of all tiles in each memory.
        self.hoisted = {core: [] for core in self.cores}
        self.allocated = Counter()
        self._arith, self._numbers = Arith(), itertools.count()

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def emit(self, core, line):
        self.scope.lines[core].append(line)

    def scalar(self, core, expression, lines=None):
        return self._arith.emit(str(expression), self.scope.lines[core] if lines is None else lines)

    def pick_core(self):
        return self.choose.pick(list(self.scope.lines)[::-1])

    def can_nest(self):
        return self.scope.nesting < MAX_NESTING

    def block(self, least=1, most=3):
        for _ in self.choose.block(least, most):
            self.choose.weighted(STATEMENTS)(self)

    def aside(self):
        """Sometimes puts a statement between the steps of another."""
        if self.choose.chance(0.2) and self.can_nest():
            self.scope.nesting += 1
            self.block(1, 1)
            self.scope.nesting -= 1

    def cube_type(self, memory):
        return TileType(memory, self.size, self.size, "f32" if memory == "acc" else "f16")

    def vector_type(self, split, element):
        return TileType("vec", self.size >> (split == "rows"), self.size >> (split == "cols"), element)

    def name_tile(self, stem, type):
        """A tile with bytes of its own, which the caller declares."""
        name = self.name(stem)
        return Tile(name, type, frozenset([name]))

    def allocate(self, type, may_hoist=True):
        """A new tile, which is not defined yet."""
        tile = self.name_tile("%t", type)
        self.allocated[type.memory] += type.bytes
        if may_hoist and self.choose.chance(0.6):
            self.hoisted[type.core].append(tile)
        else:
            self.emit(type.core, f"{tile.name} = pto.alloc_tile : {type}")
        return tile

    def tiles(self, accepts=lambda tile: True):
        return [tile for tile in self.scope.tiles if tile.type.core in self.scope.lines and accepts(tile)]

    def mark_written(self, tile):
        for group in (self.scope.tiles, self.scope.unread):
            if tile not in group:
                group.append(tile)

    def mark_read(self, tile):
        if tile in self.scope.unread:
            self.scope.unread.remove(tile)

    def forget(self, is_gone):
        """Drops the tiles that have a root for which `is_gone` holds."""
        for group in (self.scope.tiles, self.scope.unread):
            group[:] = [tile for tile in group if not any(map(is_gone, tile.roots))]
