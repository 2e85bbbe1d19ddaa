"""Builds kernels of Ascend C calls, with a barrier after each."""

import harness
import numpy as np
from builder import DTYPES, Builder, Value

ROWS = np.random.default_rng(1).permutation(256).reshape(2, 128) - 100.0


class Calls(Builder):
    def __init__(self, core="vector"):
        super().__init__()
        self.core, self.top = core, {}

    def local(self, memory, size, element):
        address = self.top.get(memory, 0)
        self.top[memory] = address + 4 * size
        kind = f"!ascendc.local_tensor<{size}x{element}>"
        return self.define(f"ascendc.local_tensor at {self.constant(address, 'i64').name} in <{memory}> : {kind}", kind)

    def in_gm(self, pointer):
        kind = f"!ascendc.global_tensor<*x{pointer.type.removeprefix('!pto.ptr<')}"
        return self.define(f"ascendc.global_tensor {pointer} -> {kind}", kind)

    def call(self, name, *arguments, options="", ordered=True):
        values = [each if isinstance(each, Value) else self.constant(each, "i64") for each in arguments]
        names, types = ", ".join(each.name for each in values), ", ".join(each.type for each in values)
        self.emit(f"ascendc.{name} {names} {options} : {types}")
        if ordered:
            self.emit("pto.barrier <PIPE_ALL>")

    def filled(self, values, element, memory="vec"):
        tensor, pointer = self.local(memory, values.size, element), self.pointer(values, element)
        self.call("data_copy_l0", tensor, self.in_gm(pointer), 1, self.arguments[pointer.name[1:]].nbytes // 32, 0, 0)
        return tensor

    def gives(self, name, source, expected, *arguments, options="", element="f32", size=128):
        """The call writes `expected` to a tensor that held sevens."""
        out = self.filled(np.full(size, 7), element)
        self.call(name, out, source, *arguments, options=options)
        self.label = f"{name} {arguments} {options}"
        padded = np.concatenate([np.ravel(expected), np.full(size - np.size(expected), 7)])
        blocks = size * np.dtype(DTYPES[element]).itemsize // 32
        self.call("data_copy_l0", self.in_gm(self.output(padded, element)), out, 1, blocks, 0, 0)

    def times_identity(self, left, element, expected):
        """Reads a matrix back from L0A."""
        (m, k), block = expected.shape, {"i8": 32, "f16": 16, "f32": 8}[element]
        fractals = np.eye(k).reshape(k, k // block, block).transpose(1, 0, 2)
        right, sums = self.local("right", k * k, element), "i32" if element == "i8" else "f32"
        self.call("load_data_2d", right, self.filled(fractals, element, "mat"), 0, k * k // block // 16, 1, 0, 0, 0)
        self.multiply(left, right, sums, (m, k, k), expected)

    def multiply(self, left, right, sums, extents, expected):
        m, n, k = extents
        height = -(-m // 16) * 16
        product = self.local("acc", height * -(-n // 16) * 16, sums)
        self.call("mmad", product, left, right, m, n, k, 1)
        self.call("fixpipe", self.in_gm(self.output(expected, sums)), product, n, m, height, n, 0, 0)

    def source(self):
        return (
            super().source().replace("{pto.entry}", f"{{pto.entry, pto.kernel_kind = #pto.kernel_kind<{self.core}>}}")
        )


def faulty(write, core="vector", target="a3"):
    k = Calls(core)
    write(k, k.filled(ROWS, "f32", "vec" if core == "vector" else "mat"))
    return harness.run(k.source(), "--as-written", "--target", target, **k.arguments)


def skip(k, tensor, count):
    return k.define(f"ascendc.subtensor {tensor.name}[{k.constant(count).name}] : {tensor.type}", tensor.type)
