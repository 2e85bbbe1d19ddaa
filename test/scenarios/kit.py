"""Short spellings for the kernels of these tests.

Every kernel takes `%x` and `%out`, each a column of f32 tiles, and a size `%n`. Both vector cores of a mixed kernel
work on their half of a tile's rows. Each function here returns lines of IR; positions are expressions for arith.py.
"""

import itertools
import re
import subprocess

import harness
import numpy as np
from arith import Arith, preamble

TILES, SIZE = 48, 16
TYPES = """
!vec = !pto.tile_buf<vec, 16x16xf32>
!half = !pto.tile_buf<vec, 8x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 16x16xf32, slayout=row_major>
!right = !pto.tile_buf<right, 16x16xf32, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!gm = !pto.tensor_view<?x?xf32>
"""
#: Small whole numbers, so that every result is exact.
X = np.random.default_rng(0).integers(-3, 4, (TILES, SIZE, SIZE)).astype(np.float32)

_arith, _numbers = Arith(), itertools.count()


def _flatten(*parts):
    return [line for part in parts for line in ([part] if isinstance(part, str) else _flatten(*part))]


def _value(expression, lines):
    return _arith.emit(str(expression), lines)


def alloc(*names, type="vec"):
    return [f"%{name} = pto.alloc_tile : !{type}" for name in names]


def corner(name, rows):
    """A tile of `rows` rows, whose first 16 are `name`."""
    big = f"!pto.tile_buf<vec, {rows}x16xf32>"
    return [
        f"%{name}_big = pto.alloc_tile : {big}",
        f"%{name} = pto.subview %{name}_big[%c0, %c0] sizes [16, 16] : {big} -> !vec",
    ]


def _window(tensor, tile, type, lines, row=None):
    name, rows = f"%window{next(_numbers)}", SIZE // 2 if type == "half" else SIZE
    first = _value(f"({tile}) * {SIZE} + {row if row is not None else 'subblock * 8' if type == 'half' else 0}", lines)
    view = f"!pto.partition_tensor_view<{rows}x{SIZE}xf32>"
    lines.append(
        f"{name} = pto.partition_view %{tensor}_gm, offsets = [{first}, %c0], sizes = [%c{rows}, %c16] : !gm -> {view}"
    )
    return f"{name} : {view}"


def load(name, tile, type="vec", tensor="x", row=None):
    window = _window(tensor, tile, type, lines := [], row)
    return [*lines, f"pto.tload ins({window}) outs(%{name} : !{type})"]


def store(name, tile, type="vec", row=None):
    window = _window("out", tile, type, lines := [], row)
    return [*lines, f"pto.tstore ins(%{name} : !{type}) outs({window})"]


def op(name, dst, *sources, type="vec"):
    types = ", ".join([f"!{type}"] * len(sources))
    return f"pto.{name} ins({', '.join('%' + each for each in sources)} : {types}) outs(%{dst} : !{type})"


def square(dst, mat, adds=False):
    """dst = mat mat on the cube core, or with `adds`, dst += mat mat."""
    left, right = (f"{side}{next(_numbers)}" for side in ("left", "right"))
    return [
        *alloc(left, type="left"),
        *alloc(right, type="right"),
        f"pto.tmov ins(%{mat} : !mat) outs(%{left} : !left)",
        f"pto.tmov ins(%{mat} : !mat) outs(%{right} : !right)",
        f"pto.tmatmul.acc ins(%{dst}, %{left}, %{right} : !acc, !left, !right) outs(%{dst} : !acc)"
        if adds
        else f"pto.tmatmul ins(%{left}, %{right} : !left, !right) outs(%{dst} : !acc)",
    ]


def acquire(fifo, port, *names, type="vec"):
    types = ", ".join([f"!{type}"] * len(names))
    return f"{', '.join('%' + name for name in names)} = objectfifo.acquire @{fifo} ({port}, {len(names)}) : {types}"


def release(fifo, port, count=1):
    return f"objectfifo.release @{fifo} ({port}, {count})"


def send(fifo, name, *body, type="vec"):
    return [acquire(fifo, "Produce", name, type=type), *body, release(fifo, "Produce")]


def take(fifo, name, *body, type="vec"):
    return [acquire(fifo, "Consume", name, type=type), *body, release(fifo, "Consume")]


def loop(index, trips, *body):
    bound = _value(trips, lines := [])
    return [*lines, f"scf.for %{index} = %c0 to {bound} step %c1 {{", *body, "}"]


def when(condition, *body, otherwise=()):
    holds = _value(condition, lines := [])
    return [*lines, f"scf.if {holds} {{", *body, ["} else {", otherwise] if otherwise else [], "}"]


def section(core, *body):
    return [f"pto.section.{core} {{", *body, "}"]


class Kernel:
    def __init__(self, *body, fifos=()):
        views = [
            f"%{name}_gm = pto.make_tensor_view %{name}, shape = [%c{TILES * SIZE}, %c16], strides = [%c16, %c1] : !gm"
            for name in ("x", "out")
        ]
        text = "\n".join(_flatten(views, body))
        header = "func.func @scenario(%x: !pto.ptr<f32>, %out: !pto.ptr<f32>, %n: index) {"
        declarations = [f"objectfifo.create {fifo}" for fifo in fifos]
        self.text = "\n".join([TYPES, *declarations, header, *preamble(text), text, "return", "}"])

    def call(self, *command):
        return subprocess.run([*command, "-"], input=self.text, capture_output=True, text=True)

    def remarks(self):
        return "\n".join(re.findall(r"remark: (.*)", self.call("sluice", "compile").stderr))

    def time(self, n):
        """The report of a run."""
        return harness.run(self.text, x=X, out=np.zeros_like(X), n=n).passes().report

    def compute(self, expected, n=0):
        """Asserts that the kernel is proved, runs without a fault, and gives the tiles `expected` and then zeros."""
        result = harness.run(self.text, "--require-proof", save=["out"], x=X, out=np.zeros_like(X), n=n).passes()
        actual = result["out"].reshape(X.shape)
        np.testing.assert_array_equal(actual[: len(expected)], np.reshape(expected, (-1, SIZE, SIZE)))
        assert not actual[len(expected) :].any()

    def lower(self, without=None):
        """The lowered IR, less the lines that match `without`."""
        result = self.call("sluice-opt", "--sluice-pipeline")
        assert result.returncode == 0, result.stderr
        assert not without or re.search(without, result.stdout)
        return re.sub(f".*{without}.*\n", "", result.stdout) if without else result.stdout

    def refuse(self, *patterns):
        """Asserts that `sluice compile` blames the kernel, in words that match each of `patterns`."""
        result = self.call("sluice", "compile")
        assert result.returncode == 1 and not result.stdout, result
        for pattern in patterns:
            assert re.search(pattern, result.stderr), f"no {pattern!r} in\n{result.stderr}"
