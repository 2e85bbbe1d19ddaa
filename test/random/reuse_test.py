# RUN: python %s
"""Vector ops write parts of a few tiles that all hold values. Lowering must keep the other parts.

The kernels of the generator mostly write whole tiles, so they seldom show what a pass believes an op to leave alone.
"""

import itertools
import random

from dataflow import blank, kernel, loop, op, tile, vector, view, when, window
from driver import Driver

ROWS, COLS, NAMES = 16, 16, "abcd"
OPEN = tile("vec", f"{ROWS}x{COLS}", "valid=?x?")
COLUMN = tile("vec", f"{ROWS}x1", "valid=?x1", "blayout=col_major")
MASK = tile("vec", f"{ROWS}x32", "valid=?x32", element="ui8")
HALF = ("half", "f32")
#: The rows of %out that a kernel may fill.
HEIGHT = 256 * ROWS


class Writer:
    def __init__(self, seed):
        self.random, self.numbers, self.rows = random.Random(seed), itertools.count(), itertools.count(0, ROWS)

    def name(self):
        return f"n{next(self.numbers)}"

    def transfer(self, name, rows=ROWS, cols=COLS, stores=False):
        place = self.name()
        tensor, row = ("out", next(self.rows)) if stores else ("x", self.random.randrange(ROWS))
        line = (
            op("tstore", place, view("?x?"), (name, OPEN)) if stores else op("tload", name, OPEN, (place, view("?x?")))
        )
        return window(place, tensor, row, 0, str(rows), str(cols)) + line

    def write(self, trip):
        """One op, on the first rows and columns of its tiles."""
        rows = self.random.choice([ROWS, 1, 5, f"{ROWS} - {trip}"])
        cols = self.random.choice([COLS, 8])
        whole, *others = self.random.sample(NAMES, 3)
        lines = []

        def part(source, rows=rows, cols=cols):
            shape = f"[%c0, %c0] sizes [{ROWS}, {COLS}] valid [`{rows}`, `{cols}`]"
            lines.append(f"%{(name := self.name())} = pto.subview %{source}{shape} : {OPEN} -> {OPEN}\n")
            return name

        def declare(type):
            lines.append(f"%{(name := self.name())} = pto.alloc_tile valid_row = `{rows}` : {type}\n")
            return name, type

        def through(name, helper, inputs):
            lines.append(op(name, *helper, *inputs))
            return helper

        dst, first, second = part(whole), *map(part, others)
        follows_input = self.random.choice([dst, whole])
        recipe = self.random.choice(
            [
                lambda: self.transfer(dst, rows, cols),
                lambda: self.transfer(dst, rows, cols, stores=True),
                lambda: op("tadd", dst, OPEN, first, self.random.choice([second, dst])),
                lambda: op("tneg", dst, OPEN, first),
                lambda: op("tmuls", dst, OPEN, first, HALF),
                lambda: op("texpands", dst, OPEN, HALF),
                lambda: op("ttri", dst, OPEN, ("one", "i32")),
                lambda: op("tmov", follows_input, OPEN, first),
                lambda: op("trowmax", follows_input, OPEN, first),
                lambda: op("tcolmax", follows_input, OPEN, first),
                # A row that ended inside a block would spoil the rest of that block.
                lambda: op("ttrans", whole, OPEN, part(others[0], cols, rows)),
                lambda: op("tconcat", part(whole, cols=COLS), OPEN, part(first, cols=8), part(second, cols=8)),
                lambda: op("tcolexpand", dst, OPEN, part(first, rows=1)),
                lambda: op("tcolexpandadd", dst, OPEN, first, part(second, rows=1)),
                lambda: op("trowexpand", dst, OPEN, through("trowmax", declare(COLUMN), [(first, OPEN)])),
                lambda: op("trowexpandadd", dst, OPEN, first, through("trowsum", declare(COLUMN), [(second, OPEN)])),
                lambda: op("tsel", dst, OPEN, through("tcmps", declare(MASK), [(first, OPEN), HALF]), first, second),
                lambda: op("tsetval", whole, OPEN, ("c5", "index"), HALF),
            ]
        )
        last = recipe()
        return "".join([*lines, last])

    def block(self, trip="0", depth=0):
        return "".join(self.statement(trip, depth) for _ in range(self.random.randint(1, 4)))

    def statement(self, trip, depth):
        kind = self.random.choices(["write", "loop", "branch"], [6, depth < 2, depth < 2])[0]
        if kind == "loop":
            index = self.name()
            return loop(self.random.choice([2, "n"]), self.block(index, depth + 1), index=index)
        if kind == "branch":
            return when(f"{trip} % 2 == {self.random.randrange(2)}", self.block(trip, depth + 1))
        return self.write(trip)

    def kernel(self):
        start = "%half = arith.constant 0.5 : f32\n%one = arith.constant 1 : i32\n"
        for name in NAMES:
            start += f"%{name} = pto.alloc_tile valid_row = `{ROWS}` valid_col = `{COLS}` : {OPEN}\n"
            start += self.transfer(name)
        body = vector(start, self.block(), *(self.transfer(name, stores=True) for name in NAMES))
        return kernel([], {"x": blank(2 * ROWS, COLS), "out": blank(HEIGHT, COLS), "n": 0}, body)


driver = Driver()
for seed in range(400):
    text = Writer(seed).kernel()
    reply = driver.ask("compare", text, "--blocks 1 n=3")
    assert reply.stage == "fine", f"seed {seed}\n{text}\n{reply.log}"
