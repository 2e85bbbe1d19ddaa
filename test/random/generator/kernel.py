"""A whole kernel, with its launch."""

from typing import NamedTuple

from . import fifos, ops, pipes, text
from .builder import Builder
from .tiles import Tile

#: What the compiler may use of each memory on A3.
CAPACITIES = {"vec": 184 * 1024 - 256, "mat": 512 * 1024 - 256, "left": 65536, "right": 65536, "acc": 131072}


class Kernel(NamedTuple):
    text: str
    #: The arguments of `sluice run`.
    launch: str
    #: Whether the tiles fit even if none shares its bytes. Otherwise the compiler may refuse the kernel.
    must_fit: bool

    def __str__(self):
        return f"// sluice run FILE {self.launch}\n{text.indent(self.text)}"


class Ballast:
    """A large tile that is live throughout, and so leaves the others little room. Only a corner of it is touched."""

    def __init__(self, b):
        self.corner = Tile("%corner", ops.pick_type(b, b.pick_core()), frozenset(["%ballast"]), is_whole=False)
        b.forget(ops.write(b, self.corner).roots.__contains__)

    def finish(self, b):
        b.mark_written(self.corner)
        while b.scope.unread:
            ops.use(b, b.scope.unread[0])

    def declare(self, b):
        part = self.corner.type
        room = b.allocated[part.memory] * b.choose.pick([100, 85, 70, 55]) // 100
        count = max((CAPACITIES[part.memory] - room) // part.bytes, 1)
        axis = "cols" if part.memory in ("mat", "acc") else "rows"
        whole = part._replace(**{axis: getattr(part, axis) * count})
        b.allocated[part.memory] += whole.bytes
        b.scope.lines[part.core][:0] = [
            f"%ballast = pto.alloc_tile : {whole}",
            f"%corner = pto.subview %ballast[%c0, %c0] sizes [{part.rows}, {part.cols}] : {whole} -> {part}",
        ]


def pick_launch(choose):
    blocks = choose.weighted({1: 6, 2: 3, 3: 1})
    return (
        f"--blocks {blocks} n={choose.pick([2, 3, 0, 1, 4, 5, 3])} m={choose.pick([1, 0, 2, 3, 4])}"
        + " --unroll" * choose.chance(0.1)
    )


def generate(choices, has_pipes=True):
    """Without `has_pipes` it has no slot pipes, which only some targets and forms take."""
    b = Builder(choices, has_pipes)
    launch = pick_launch(choices)
    ballast = Ballast(b) if choices.chance(0.15) else None
    b.block(1, 5)
    for fifo in b.fifos:
        fifos.settle(b, fifo, queued=0, reserved=0)
    ops.flush(b)
    if ballast:
        ballast.finish(b)
    declarations = [fifos.declare(b, fifo) for fifo in b.fifos] + b.streams
    for core, lines in b.scope.lines.items():
        lines[:0] = [line for pipe in b.pipes for line in pipes.declare(b, pipe, core)]
    if ballast:
        ballast.declare(b)
    must_fit = all(b.allocated[memory] <= capacity for memory, capacity in CAPACITIES.items())
    return Kernel(text.assemble(b, declarations), launch, must_fit)
