# RUN: python %s %examples
"""A newcomer's mistakes, each with the fix that its message must give."""

import re
import subprocess
import sys

from harness import compile_kernel, run_tests

KERNEL = """!tile = !pto.tile_buf<vec, 16x64xf32>
module attributes {pto.target_arch = "a3"} {
objectfifo.create @ring vector -> vector depth 2 : !tile
func.func @kernel(%x: !pto.ptr<f32> {objectfifo.may_overlap}, %n: index) attributes {pto.entry, hacc.entry} {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %gm = pto.make_tensor_view %x, shape = [%n], strides = [%c1] : !pto.tensor_view<?xf32>
  scf.for %i = %c1 to %n step %c1 {
    %tile = objectfifo.acquire @ring (Produce, 1) : !tile
    pto.texpands ins(%one : f32) outs(%tile : !tile)
    objectfifo.release @ring (Produce, 1)
    %same = objectfifo.acquire @ring (Consume, 1) : !tile
    objectfifo.release @ring (Consume, 1)
  } {objectfifo.lag = 0}
  return
}}
"""


def test_the_sound_kernel_gets_no_advice():
    assert compile_kernel(KERNEL).passes().stderr == ""


def test_nor_does_what_any_pass_prints():
    for example in "attention", "dataflow_gemm":
        command = ["sluice-opt", f"{sys.argv[1]}/{example}.mlir", "--sluice-pipeline", "--mlir-print-ir-after-all"]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        modules = re.findall(r"(?ms)^module .*?^}$", log)
        assert len(modules) > 10
        for module in modules:
            assert subprocess.run(["sluice-opt"], input=module, capture_output=True, text=True).stderr == "", module


def test_errors():
    for right, wrong, advice in [
        ("depth 2", "depth=2", "the form is: objectfifo.create @NAME FROM -> TO [depth N]"),
        ("depth 2", "{depth = 2}", "the form is: objectfifo.create"),
        ("(Produce, 1) :", "(Produce) :", "the form is: objectfifo.acquire @NAME (Produce|Consume, N)"),
        ("ins(%one : f32)", "ins(%one)", "the form is: pto.texpands ins(%a, ... : TYPE, ...) outs("),
        ("shape = [%n]", "shape = [64]", "define %c64 = arith.constant 64 : index"),
        ("step %c1", "step 1", "define %c1 = arith.constant 1 : index"),
        ("%n: index", "%n: i32", "arith.index_cast converts"),
        ("16x64xf32", "?x64xf32", "valid=?x? leaves its real extents open"),
        ("!pto.tile_buf", "!pto.tile", "the types are !pto.ptr"),
        ("objectfifo.acquire", "objectfifo.aquire", "the nearest op is objectfifo.acquire"),
        ("objectfifo.acquire", "aie.objectfifo.acquire", "the nearest op is objectfifo.acquire"),
        ("pto.texpands", "texpands", "custom op 'texpands' is unknown; the nearest op is pto.texpands"),
        ("pto.texpands", "linalg.generic", "a kernel has ops of pto, objectfifo"),
        ("  return\n", "", "such as 'return' in a function"),
        ("  } {objectfifo.lag = 0}", "", "a '}' may be missing"),
        ("(%one : f32)", "(%one, %one : f32)", "the form is: pto.texpands"),
        ("  return", "  # done\n  return", "a comment starts with //"),
        ("1.0 : f32", "1.0 : f32;", "nothing ends a statement"),
        ("(Produce, 1)", "(Produce\uff0c1)", "U+FF0C is not ASCII"),
        ("depth 2", "depth\xa02", "U+00A0 is not ASCII"),
    ]:
        assert right in KERNEL
        compile_kernel(KERNEL.replace(right, wrong, 1)).fails(None, advice)


def test_attributes_without_effect():
    for right, wrong, advice in [
        ("objectfifo.lag", "objectfifo.lags", "'objectfifo.lags' has no effect; did you mean objectfifo.lag?"),
        ("objectfifo.lag", "lag", "did you mean objectfifo.lag?"),
        ("pto.entry", "pto.entri", "did you mean pto.entry?"),
        ("objectfifo.may_overlap", "pto.may_overlap", "did you mean objectfifo.may_overlap?"),
        ("objectfifo.may_overlap", "pto.work_space", "did you mean pto.workspace?"),
        ("pto.target_arch", "pto.targetarch", "did you mean pto.target_arch?"),
        ("(Consume, 1)\n", "(Consume, 1) {objectfifo.lag = 0}\n", "it belongs on an scf.for"),
        ("(Consume, 1) :", "(Consume, 1) {repeat = 2} :", "belong on its objectfifo.create"),
    ]:
        assert advice in compile_kernel(KERNEL.replace(right, wrong, 1)).passes().stderr, wrong


run_tests(globals())
