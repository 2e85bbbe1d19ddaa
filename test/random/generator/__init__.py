"""Writes random kernels that are valid by construction.

A kernel is drawn as one sequential program, in which each op belongs to the cube core or to the vector cores, and is
then dealt out to them. The generator knows at each point what every FIFO holds and which tiles are defined, so that
order is a schedule that never waits, and it gives the depth that each FIFO needs.

To add a tile op, add a recipe in ops.py. To add a kind of FIFO, add a line to `KINDS` in fifos.py. Anything larger is a
function with `@statement`, like those for GM ends in streams.py and for hand-written pipes in pipes.py.
The first choice of each list is the simplest, since shrinking moves towards it.
"""

from . import aliases, patterns, pipes, streams  # noqa: F401 (they add statements)
from .breakage import break_protocol
from .choices import Choices, shrink
from .kernel import Kernel, generate

__all__ = ["Choices", "Kernel", "break_protocol", "generate", "shrink"]
