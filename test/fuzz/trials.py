"""Makes a trial for each kind of input that Sluice reads, from a sound one."""

import io
import re

import numpy as np
from damage import damage_bytes, damage_text, number
from server import Trial, convert

#: With these, a long run is a bug and not a large kernel.
SMALL_RUN = ["--max-steps=200000", "--max-memory=64"]
FORMS = [[], ["--emit=pto"], ["--emit=ascendc"]]
ODD_VALUES = [
    "",
    "-",
    "+1",
    "1e3",
    "1e999",
    "nan",
    "-inf",
    "0x",
    "0x10",
    "1.5",
    "=",
    "%",
    "a,b",
    "核",
    "\udcff",
    "9" * 30,
]
SCALARS = """func.func @k(%x: !pto.ptr<TYPE>, %n: index, %i: i32, %b: i1, %f: f32, %h: f16) {
  %c0 = arith.constant 0 : index
  scf.for %at = %c0 to %n step %n {
    %value = pto.load_scalar %x[%at] : !pto.ptr<TYPE> -> TYPE
    pto.store_scalar %value, %x[%c0] : !pto.ptr<TYPE>, TYPE
  }
  return
}"""
CPP = r"""# 1 "a \"quoted\" \303\251 name.cpp"
namespace a::b { extern "C" {
template <class T, int N = (1 > 0)> __global__ __attribute__((used)) void k(T *x, M<T, 2> m, int n[4], int = 1'000) {
  const char *raw = R"end(}")end", mark = '}';
  TADD(f(x, 1), n[0] < 2, "a,b");
}}}
# 20 "other.h" 2
struct S { bool operator<<<int>(S); };
void launch(void *stream) { a::b::k<float><<<8, nullptr, stream>>>(0, {}, 0); }
"""


def _launch(rng, text):
    """A value for each scalar of what is probably the kernel."""
    heads = re.findall(r"func\.func @\w+\(([^{]*(?:\{pto\.(?!entry)[^{]*)*)(\{pto\.entry)?", text)
    head = max(heads, key=lambda head: head[1])[0] if heads else ""
    usual = rng.choice([1, 2, 4, 128, 128, 256])
    head = head or (re.findall(r"\^bb0\((.*)\):", text) or [""])[0]
    names = re.findall(r"%(\w+): (?:index|[su]?i\d+|b?f\d+)", head)
    blocks = f"--blocks={rng.choice([1, 1, 2, 3])}"
    return [blocks, *(f"{name}={number(rng) if rng.random() < 0.1 else usual}" for name in names)]


def kernel(rng, sound):
    original = rng.choice(sound)
    text = damage_text(rng, original, rng.choice(sound))
    options = rng.choices([[], ["--target=a5"], ["--unroll"]], [6, 3, 1])[0]
    if rng.random() < 0.4:
        form = rng.choice([*FORMS, ["--header=k.h"], ["--emit=pto", "--ptoas-version=0.27"]])
        arguments = ["compile", "k.mlir", *form]
    else:
        command = rng.choice([["check"], ["run"], ["run", "--report=r.json", "--trace=t.json", "--timeline=t.svg"]])
        is_lowered = "objectfifo" not in text and " addr = " in text
        form = rng.choice([*FORMS, ["--as-written" if is_lowered else "--unlowered"]])
        arguments = [*command, "k.mlir", *form, *SMALL_RUN, *_launch(rng, original)]
    data = text.encode()
    return Trial(arguments + options, {"k.mlir": damage_bytes(rng, data) if rng.random() < 0.03 else data})


def bytecode(rng, sound):
    return Trial(
        ["compile", "k.mlirbc"], {"k.mlirbc": damage_bytes(rng, convert(rng.choice(sound), "--emit-bytecode"))}
    )


def _run_scalars(words, array_file, element="f32"):
    files = {"k.mlir": SCALARS.replace("TYPE", element).encode(), "x.npy": array_file}
    return Trial(["run", "k.mlir", *words], files)


def _save(array, version=(1, 0)):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def npy(rng, sound):
    dtype, element = rng.choice([("f4", "f32"), ("f2", "f16"), ("V2", "bf16"), ("i1", "i8"), ("i8", "i64")])
    dtype = rng.choice([dtype, dtype, dtype, "?", "u2", "f8", "g", "c8"])
    shape = [rng.choice([0, 1, 2, 2, 3, 5]) for _ in range(rng.randrange(4))]
    data = _save(np.zeros(shape, rng.choice("<>") + dtype, rng.choice("CF")), (rng.choice([1, 2, 3]), 0))
    start, end = data.index(b"{"), data.index(b"\n", data.index(b"}"))
    if rng.random() < 0.7:
        header = damage_text(rng, data[start:end].decode().rstrip(), "'descr' [()] True 1L").encode()
        data = data[:8] + len(header).to_bytes(4, "little")[: start - 8] + header + data[end + 1 :]
    else:
        data = damage_bytes(rng, data)
    uses = rng.sample(["x=x.npy", "--expect=x=x.npy", "--save=x=y.npy"], 2)
    return _run_scalars([*uses, *SMALL_RUN, "n=1", "i=1", "b=1", "f=1", "h=1"], data, element)


def command_line(rng, sound):
    values = {"x": "x.npy", "n": 1, "i": 1, "b": 1, "f": 1, "h": 1}
    options = "blocks max-steps max-memory atol rtol seed cross-core-latency target entry bandwidths save expect"
    for name in rng.sample([*values, *values, *(f"--{option}" for option in options.split())], rng.choice([1, 2])):
        prefix = "x=" if name in ("--save", "--expect") and rng.random() < 0.5 else ""
        values[name] = prefix + str(rng.choice([number(rng), rng.choice(ODD_VALUES)]))
    return _run_scalars([f"{name}={value}" for name, value in values.items()], _save(np.ones(4, np.float32)))


def cpp(rng, sound):
    return Trial(["scan", "k.ii"], {"k.ii": damage_bytes(rng, damage_text(rng, CPP, CPP).encode())})


#: With the share of the trials that each gets.
KINDS = {kernel: 85, bytecode: 3, npy: 4, command_line: 4, cpp: 4}
