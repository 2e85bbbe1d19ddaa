"""Short ways to write kernels whose cores pass 16x16 tiles to each other.

The kernels read tiles of %x and write tiles of %out; each block has its own `TILES` of each. Whatever goes through the
cube core is multiplied by %w. Indices are Python expressions, and a vector core handles its half of each tile.
"""

import itertools
import re

import harness
import numpy as np
from arith import Arith, preamble

TILES = 256
TYPES = """
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 16x16xf32, slayout=row_major>
!right = !pto.tile_buf<right, 16x16xf32, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!half = !pto.tile_buf<vec, 8x16xf32>
!tensor = !pto.tensor_view<?x?xf32>
!gm_whole = !pto.partition_tensor_view<16x16xf32>
!gm_half = !pto.partition_tensor_view<8x16xf32>
"""
W = np.roll(np.eye(16, dtype=np.float32), 1, axis=1)
PIPE = '{transport = "pipe"}'

_arith = Arith()
_numbers = itertools.count()


def fresh(name):
    return f"%{name}_{next(_numbers)}"


def _with(expressions, make):
    lines = []
    names = [_arith.emit(str(expression), lines) for expression in expressions]
    return "".join(line + "\n" for line in lines) + make(*names)


def loop(trips, body, counter="i"):
    return _with([trips], lambda end: f"scf.for %{counter} = %c0 to {end} step %c1 {{\n{body}}}\n")


def when(condition, body, otherwise=""):
    return _with([condition], lambda test: f"scf.if {test} {{\n{body}}} else {{\n{otherwise}}}\n")


def transfer(tensor, index, tile, kind):
    """Loads tile `index` of %x into `tile`, or stores `tile` as that of %out."""
    rows, view, window = (8, "!gm_half", fresh("window")) if kind == "!half" else (16, "!gm_whole", fresh("window"))
    op = (
        f"pto.tload ins({window} : {view}) outs({tile} : {kind})"
        if tensor == "x"
        else f"pto.tstore ins({tile} : {kind}) outs({window} : {view})"
    )
    return _with(
        [f"(block * {TILES} + ({index})) * 16" + (" + subblock * 8" if rows == 8 else "")],
        lambda row: (
            f"{window} = pto.partition_view %{tensor}_gm, offsets = [{row}, %c0], sizes = [%c{rows}, %c16] "
            f": !tensor -> {view}\n{op}\n"
        ),
    )


def multiply(source, product):
    left = fresh("left")
    return f"""{left} = pto.alloc_tile : !left
pto.tmov ins({source} : !mat) outs({left} : !left)
pto.tmatmul ins({left}, %w_right : !left, !right) outs({product} : !acc)
"""


def compute(index, product):
    """The cube core's x[index] @ w."""
    source = fresh("mat")
    return f"{source} = pto.alloc_tile : !mat\n" + transfer("x", index, source, "!mat") + multiply(source, product)


def finish(source, index):
    """The cube core's out[index] = source @ w."""
    product = fresh("product")
    return f"{product} = pto.alloc_tile : !acc\n" + multiply(source, product) + transfer("out", index, product, "!acc")


class Fifo:
    """`send` and `keep` together give out[j] = x[i] @ w, in either direction."""

    def __init__(self, name, down=True, options=""):
        self.name, self.down = name, down
        self.types = ("!acc", "!half") if down else ("!half", "!mat")
        ends = "cube -> vector" if down else "vector -> cube"
        self.declaration = f"objectfifo.create @{name} {ends} split rows {options} : {' -> '.join(self.types)}\n"

    def holding(self, port, work):
        tile = fresh(self.name)
        return (
            f"{tile} = objectfifo.acquire @{self.name} ({port}, 1) : {self.types[port == 'Consume']}\n"
            f"{work(tile)}objectfifo.release @{self.name} ({port}, 1)\n"
        )

    def send(self, index):
        return self.holding("Produce", lambda t: compute(index, t) if self.down else transfer("x", index, t, "!half"))

    def keep(self, index):
        return self.holding("Consume", lambda t: transfer("out", index, t, "!half") if self.down else finish(t, index))

    def answer(self, reply):
        """Passes an object on: a vector core adds 1, and the cube core multiplies by w."""

        def work(got, sent):
            return (
                f"pto.tadds ins({got}, %one : !half, f32) outs({sent} : !half)\n" if self.down else multiply(got, sent)
            )

        return self.holding("Consume", lambda got: reply.holding("Produce", lambda sent: work(got, sent)))


_TENSORS = "".join(
    f"%{name}_gm = pto.make_tensor_view %{name}, shape = [%rows, %c16], strides = [%c16, %c1] : !tensor\n"
    for name in ("x", "out")
)
_WEIGHTS = """%w_gm = pto.make_tensor_view %w, shape = [%c16, %c16], strides = [%c16, %c1] : !tensor
%w_window = pto.partition_view %w_gm, offsets = [%c0, %c0], sizes = [%c16, %c16] : !tensor -> !gm_whole
%w_mat = pto.alloc_tile : !mat
%w_right = pto.alloc_tile : !right
pto.tload ins(%w_window : !gm_whole) outs(%w_mat : !mat)
pto.tmov ins(%w_mat : !mat) outs(%w_right : !right)
"""


def _function(name, body, arguments, attribute):
    body = f"%one = arith.constant 1.0 : f32\n%rows = arith.muli %blocks, %c{16 * TILES} : index\n{_TENSORS}{body}"
    parameters = f"%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %out: !pto.ptr<f32>, %n: index{arguments}"
    return "\n".join(
        [f"func.func @{name}({parameters}) attributes {{{attribute}}} {{", *preamble(body), body + "return\n}\n"]
    )


def kernel(cube, vector, fifos=(), arguments="", shared=""):
    """One function with two sections. `shared` stands above them."""
    body = f"{shared}pto.section.cube {{\n{_WEIGHTS}{cube}}}\npto.section.vector {{\n{vector}}}\n"
    return TYPES + "".join(fifo.declaration for fifo in fifos) + _function("kernel", body, arguments, "pto.entry")


def functions(cube, vector, arguments=""):
    """@k_cube and @k_vector, with no entry."""
    return TYPES + "".join(
        _function(f"k_{core}", body, arguments, f"pto.kernel_kind = #pto.kernel_kind<{core}>")
        for core, body in (("cube", _WEIGHTS + cube), ("vector", vector))
    )


def stream(down, options):
    """n tiles through one FIFO."""
    fifo = Fifo("f", down, options)
    ends = loop("n", fifo.send("i")), loop("n", fifo.keep("i"))
    return kernel(*ends[:: 1 if down else -1], [fifo])


def accumulating(source):
    """Makes the stores to %out add."""
    return re.sub(r"pto.tstore .* outs\(%window.*", r"\g<0> {atomicType = #pto<atomic_type atomic_add>}", source)


def as_pipes(source):
    """Gives each FIFO between cores that has no options the pipe transport, and counts them."""
    return re.subn(r"(objectfifo\.create \S+ +(?:cube +-> +vector|vector +-> +cube)[^:{]*):", rf"\1{PIPE} :", source)


def verify(source, expected, n, *options, blocks=2, **arguments):
    """Runs a kernel with every check on. `expected` maps a block's tiles of x to the first ones of out."""
    x = np.random.default_rng(n).integers(-99, 99, (blocks, TILES, 16, 16)).astype(np.float32)
    out = np.zeros_like(x)
    result = harness.run(source, "--blocks", blocks, *options, save=["out"], x=x, w=W, out=out, n=n, **arguments)
    for block in range(blocks):
        wanted = expected(x[block])
        out[block, : len(wanted)] = wanted
    np.testing.assert_array_equal(result.passes()["out"].reshape(out.shape), out, err_msg=f"n={n}\n{source}")
    return result
