"""The emitted launcher, compiled and run."""

# RUN: python %s %examples

import sys
from pathlib import Path

import cpp
import harness

EXAMPLES = Path(sys.argv[1])


def compile_to_cpp(path):
    return harness.compile_kernel(path).passes().stdout


def test_the_launcher_runs():
    text = compile_to_cpp(EXAMPLES / "matmul_bias_relu.mlir")
    sizes = {"m": 384, "n": 128, "k": 256}
    cpp.check(text, "--blocks", 3, **sizes).passes()
    cpp.check(text, **sizes | {"k": 65536}).fails("argument", "precondition failed: a load into L1", "returns 1")
    too_small = cpp.changed(text, ("return (uint64_t)blocks * ", "return 4096 + 0 * "))
    cpp.check(too_small, **sizes).fails("argument", "the workspace that the launcher asks for", at="TSTORE")
    one_short = cpp.changed(text, ("workspace_size(blocks);", "workspace_size(blocks) + 1;"))
    cpp.check(one_short, **sizes).fails("argument", "the workspace needs", "bytes, but has", "returns 2")
    cpp.check(cpp.changed(text, ("(__gm__ int64_t *)ffts)", "nullptr)")), **sizes).fails("ffts")


def test_the_text_takes_the_time_of_the_lowered_kernel():
    path, sizes = EXAMPLES / "attention.mlir", {"q_len": 256, "kv_len": 384}
    cycles = cpp.run(compile_to_cpp(path), **sizes).passes().report["cycles"]
    assert cycles == harness.run(path, **sizes).passes().report["cycles"]


harness.run_tests(globals())
