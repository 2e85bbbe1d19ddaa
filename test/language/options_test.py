# RUN: python %s
"""Several entries in a file, unrolling, and arguments that overlap."""

import re
import tempfile
from pathlib import Path

import dataflow as d
import every_example
import harness
import numpy as np
from numpy.testing import assert_array_equal

T, GM = d.tile("vec", "8x16"), d.view("8x16")
ARGUMENTS = {"x": d.numbers(128, 16), "out": d.blank(128, 16), "n": 0}


def compiled(text, *options):
    return harness.compile_kernel(text, *options).passes().stdout


def stream(name, op, into="", out="", step=1):
    """Applies `op` to each of `step * n` tiles and itself."""
    source, target, names = f"{name}_in", f"{name}_out", [f"a{i}" for i in range(step)]
    body = d.take(source, " ".join(names), T)
    for each in names:
        body += d.make(target, f"{each}_b", T) + d.op(op, f"{each}_b", T, each, each) + d.send(target)
    return d.kernel(
        [f"@{source} gm -> vector {into} : {T}", f"@{target} vector -> gm {out} : {T}"],
        ARGUMENTS,
        d.fill(source, f"n * {step}", "x", "o * 8", 0, 8, 16)
        + d.drain(target, f"n * {step}", "out", "o * 8", 0, 8, 16),
        d.loop("n", body, d.free(source, step)),
        name=name,
    )


def test_a_file_with_several_entries():
    text, x = stream("twice", "tadd") + stream("square", "tmul"), ARGUMENTS["x"]
    with tempfile.TemporaryDirectory() as folder:
        for form, suffix in [("pto-cpp", "cpp"), ("pto", "pto")]:
            path = Path(folder) / f"both.{suffix}"
            path.write_text(compiled(text, "--emit", form))
            for name, expected in [("twice", 2 * x), ("square", x * x)]:
                result = harness.run(path, "--as-written", "--entry", name, save=["out"], **ARGUMENTS | {"n": 16})
                assert_array_equal(result.passes()["out"], expected)
    alone = compiled(text, "--entry", "square")
    assert "square_launch" in alone and "twice" not in alone
    harness.run(text, n=1).fails(None, "choose one with --entry")


def test_a_fifo_that_became_plain_tiles_keeps_its_name():
    assert "TLOAD(twice_in_a0," in compiled(stream("twice", "tadd"))


def test_unrolling_by_the_period():
    for into, out, step, period in [(2, 2, 1, 2), (3, 2, 1, 6), (4, 4, 2, 2), (3, 4, 2, 6)]:
        text = stream("twice", "tadd", f"depth {into}", f"depth {out}", step)
        main_loop = re.search(r"\n  for .*?\n  }", compiled(text, "--unroll"), re.DOTALL)[0]
        assert main_loop.count("TADD") == period * step and " % " not in main_loop, main_loop
        assert compiled(text).count("TADD") == step
        for n in (0, 1, period, period + 1):
            out = harness.run_both(text, "--unroll", save=["out"], **ARGUMENTS | {"n": n})["out"]
            rows = 8 * n * step
            assert_array_equal(out, np.vstack([2 * ARGUMENTS["x"][:rows], d.blank(128 - rows, 16)]))


def test_unrolling_keeps_the_examples_right():
    every_example.run_examples("--unroll", names=["window_sum", "attention"], launches=slice(1, None, 2))


def marked(text):
    return re.sub(r"(%(x|out): !pto.ptr<f32>)", r"\1 {objectfifo.may_overlap}", text)


def run_in_place(text, **arguments):
    """Lowers a kernel, and then gives its cores %out in place of %x."""
    lowered = re.sub(r"(func\.call @\w+\()%x,", r"\1%out,", compiled(text, "--emit", "pto"))
    return harness.run(lowered, "--as-written", save=["out"], **arguments)


def test_a_loop_is_not_pipelined_past_an_argument_that_may_overlap():
    """Each trip loads from %x the tile that the one before stored to %out, after a round trip to the cube core."""
    gm, whole = d.view("8x16"), {"x": d.numbers(80, 16), "out": d.numbers(80, 16), "eye": d.EYE}
    fifos = [f"@up vector -> cube split rows : {T} -> {d.MAT}", f"@down cube -> vector split rows : {d.ACC} -> {T}"]
    cube = (
        d.take("up", "m", d.MAT) + d.make("down", "p", d.ACC) + d.mat_to_acc("m", "p") + d.free("up") + d.send("down")
    )
    vector = d.window("src", "x", "16 * i + 8 * subblock", 0, 8, 16) + d.make("up", "a", T)
    vector += d.op("tload", "a", T, ("src", gm)) + d.send("up") + d.take("down", "b", T)
    vector += d.window("dst", "out", "16 * i + 16 + 8 * subblock", 0, 8, 16) + d.op("tstore", "dst", gm, ("b", T))
    text = d.kernel(fifos, whole, d.cube(d.LOAD_EYE, d.loop(4, cube)), d.vector(d.loop(4, vector, d.free("down"))))
    out = run_in_place(marked(text), out=whole["out"], eye=d.EYE).passes()["out"]
    assert_array_equal(out, np.tile(whole["out"][:16], (5, 1)))


def test_arguments_that_may_overlap():
    """The load from %x must wait for the store to %out."""
    body = f"%a = pto.alloc_tile : {T}\n%b = pto.alloc_tile : {T}\n%one = arith.constant 1.0 : f32\n"
    body += d.window("first", "out", 0, 0, 8, 16) + d.window("same", "x", 0, 0, 8, 16)
    body += d.op("texpands", "a", T, ("one", "f32")) + d.op("tstore", "first", GM, ("a", T))
    body += d.op("tload", "b", T, ("same", GM)) + d.window("second", "out", 8, 0, 8, 16)
    text = d.kernel([], ARGUMENTS, body, d.op("tstore", "second", GM, ("b", T)))
    run_in_place(text, out=ARGUMENTS["out"], n=0).fails("race", "%out")
    parameters = "%x: !pto.ptr<f32>, %out: !pto.ptr<f32>, %n: index"
    call = "func.call @kernel(%x, %out, %n) : (!pto.ptr<f32>, !pto.ptr<f32>, index) -> ()\n"
    called = marked(text).replace("attributes {pto.entry}", "") + d.function(f"@outer({parameters})", call)
    for source in (marked(text), called):
        out = run_in_place(source, out=ARGUMENTS["out"], n=0).passes()["out"]
        assert_array_equal(out[:16], np.ones((16, 16)))


harness.run_tests(globals())
