"""Short ways to write kernels that use the whole FIFO language."""

import re

import numpy as np
from arith import Arith, preamble

LAYOUTS = {
    "vec": "",
    "mat": ", blayout=col_major, slayout=row_major",
    "left": ", slayout=row_major",
    "right": ", slayout=col_major",
    "acc": ", blayout=col_major, slayout=row_major, fractal=1024",
}


def tile(memory, shape, *options, element="f32"):
    return f"!pto.tile_buf<{memory}, {shape}x{element}{LAYOUTS[memory]}{''.join(', ' + each for each in options)}>"


def view(shape, element="f32"):
    return f"!pto.partition_tensor_view<{shape}x{element}>"


def window(name, tensor, row, col, rows, cols, element="f32", source=None):
    """Defines `%name` as a window on a tensor of `kernel`, or on a view of the type `source`."""
    shape = "x".join(str(size) if isinstance(size, int) else "?" for size in (rows, cols))
    whole = f"%{tensor}" if source else f"%{tensor}_gm"
    return (
        f"%{name} = pto.partition_view {whole}, offsets = [`{row}`, `{col}`], sizes = [`{rows}`, `{cols}`]"
        f" : {source or f'!pto.tensor_view<?x?x{element}>'} -> {view(shape, element)}\n"
    )


def _gm_end(op, fifo, count, tensor, *place, element="f32"):
    text = window("place", tensor, *place, element=element)
    yielded = text.rpartition("-> ")[2]
    return (
        f"objectfifo.{op} @{fifo} count `{count}` {{\n^bb0(%o: index):\n{text}objectfifo.yield %place : {yielded}}}\n"
    )


def fill(*arguments, **options):
    """Takes the FIFO, the count, the tensor and then the arguments of `window`, in which `o` is the object's number."""
    return _gm_end("fill", *arguments, **options)


def drain(*arguments, **options):
    return _gm_end("drain", *arguments, **options)


def take(fifo, names, type, port="Consume", valid=None):
    names = [f"%{name}" for name in names.split()]
    extents = f" valid [`{valid[0]}`, `{valid[1]}`]" if valid else ""
    types = ", ".join([type] * len(names))
    return f"{', '.join(names)} = objectfifo.acquire @{fifo} ({port}, {len(names)}){extents} : {types}\n"


def make(fifo, names, type, valid=None):
    return take(fifo, names, type, "Produce", valid)


def free(fifo, count=1):
    return f"objectfifo.release @{fifo} (Consume, {count})\n"


def send(fifo, count=1):
    return f"objectfifo.release @{fifo} (Produce, {count})\n"


def op(name, result, type, *inputs):
    """A tile op. An input is a name if it has the result's type, and otherwise a name and a type."""
    names, types = zip(*[(each, type) if isinstance(each, str) else each for each in inputs], strict=True)
    return f"pto.{name} ins({', '.join('%' + each for each in names)} : {', '.join(types)}) outs(%{result} : {type})\n"


def loop(trips, *body, index="i"):
    return f"scf.for %{index} = %c0 to `{trips}` step %c1 {{\n{''.join(body)}}}\n"


def when(condition, *body):
    return f"scf.if `{condition}` {{\n{''.join(body)}}}\n"


def cube(*body):
    return f"pto.section.cube {{\n{''.join(body)}}}\n"


def vector(*body):
    return f"pto.section.vector {{\n{''.join(body)}}}\n"


def function(header, *body):
    """Spells out each `expression` in the body, in the notation of `Arith`."""
    arith, lines = Arith(), []
    for line in "".join(body).splitlines():
        spelt = re.sub(r"`([^`]*)`", lambda match: arith.emit(match[1], lines), line)
        lines.append(spelt)
    return "\n".join([f"func.func {header} {{", *preamble("\n".join(lines)), *lines, "return", "}\n"])


def kernel(fifos, arguments, *body, name="kernel"):
    """`arguments` are numbers and matrices by name. A matrix `x` gets a tensor view of its shape."""
    parameters, views = [], []
    for key, value in arguments.items():
        if not isinstance(value, np.ndarray):
            parameters.append(f"%{key}: index")
            continue
        element = {"float32": "f32", "float16": "f16", "int8": "i8", "int32": "i32"}[value.dtype.name]
        parameters.append(f"%{key}: !pto.ptr<{element}>")
        rows, cols = value.shape
        views.append(
            f"%{key}_gm = pto.make_tensor_view %{key}, shape = [`{rows}`, `{cols}`], strides = [`{cols}`, `1`]"
            f" : !pto.tensor_view<?x?x{element}>\n"
        )
    declarations = "".join(f"objectfifo.{'' if line.startswith('link') else 'create '}{line}\n" for line in fifos)
    return declarations + function(f"@{name}({', '.join(parameters)}) attributes {{pto.entry}}", *views, *body)


def numbers(rows, cols, dtype=np.float32, seed=0):
    """Small integers, whose sums and products are exact in any order."""
    return np.random.default_rng(seed).integers(-8, 9, (rows, cols)).astype(dtype)


def blank(rows, cols, dtype=np.float32):
    return np.full((rows, cols), np.nan, dtype)


# The cube core computes only products, so it passes a tile on by multiplying it with the identity matrix %eye.
MAT, LEFT, RIGHT, ACC = (tile(memory, "16x16") for memory in ("mat", "left", "right", "acc"))
EYE = np.eye(16, dtype=np.float32)
LOAD_EYE = (
    f"%eye_mat = pto.alloc_tile : {MAT}\n%identity = pto.alloc_tile : {RIGHT}\n"
    + window("eye_src", "eye", 0, 0, 16, 16)
    + op("tload", "eye_mat", MAT, ("eye_src", view("16x16")))
    + op("tmov", "identity", RIGHT, ("eye_mat", MAT))
)


def mat_to_acc(source, result, mat=MAT, acc=ACC):
    return (
        f"%{source}_{result} = pto.alloc_tile : {LEFT}\n"
        + op("tmov", f"{source}_{result}", LEFT, (source, mat))
        + op("tmatmul", result, acc, (f"{source}_{result}", LEFT), ("identity", RIGHT))
    )
