"""Tile types, and the generator's knowledge of a tile."""

from typing import NamedTuple

from dataflow import LAYOUTS

CUBE, VECTOR = "cube", "vector"
AXES = ("rows", "cols")

BLOCK_BYTES = 32


class TileType(NamedTuple):
    memory: str
    rows: int
    cols: int
    element: str

    @property
    def core(self):
        return VECTOR if self.memory == "vec" else CUBE

    @property
    def row_bytes(self):
        return self.cols * (4 if self.element == "f32" else 2)

    @property
    def bytes(self):
        return self.rows * self.row_bytes

    @property
    def is_legal(self):
        return self.rows > 1 and self.row_bytes % BLOCK_BYTES == 0

    @property
    def spelling(self):
        layout = ", blayout=col_major" if self.cols == 1 else LAYOUTS[self.memory]
        return f"!pto.tile_buf<{self.memory}, {self.rows}x{self.cols}x{self.element}{layout}>"

    @property
    def padded(self):
        return self.spelling[:-1] + ", pad=1>"

    @property
    def transposed(self):
        return self.spelling.replace(LAYOUTS["mat"], ", blayout=row_major, slayout=col_major")

    @property
    def open(self):
        return self.spelling[:-1] + ", valid=?x?>"

    @property
    def view(self):
        return f"!pto.partition_tensor_view<{self.rows}x{self.cols}x{self.element}>"

    def __str__(self):
        return f"!{self.memory}_{self.rows}x{self.cols}_{self.element}"

    @staticmethod
    def from_alias(alias):
        memory, shape, element = alias.lstrip("!").split("_")
        return TileType(memory, *map(int, shape.split("x")), element)


class Tile(NamedTuple):
    name: str
    type: TileType
    #: The storage that the tile may stand for: names of allocations, and (FIFO, port, number) for objects.
    roots: frozenset
    #: False for a subview or a reshape.
    is_whole: bool = True

    def can_feed(self, other):
        """Whether an elementwise op may read this tile and write `other`: they must coincide or be apart."""
        return self == other or (self.is_whole and other.is_whole) or self.roots.isdisjoint(other.roots)
