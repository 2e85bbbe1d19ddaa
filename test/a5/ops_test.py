# RUN: python %s
"""Where pto-isa's A5 code gives other results than its A3 code, or lacks a form."""

import harness
import numpy as np
from builder import Builder

LARGE = np.arange(-32, 32).reshape(1, 64) * 2.0**27


def convert(values, source, target, expected, saturation="OFF", mode="RINT"):
    k = Builder()
    options = f"{{rmode = #pto<round_mode {mode}>, sat_mode = #pto<saturation_mode {saturation}>}}"
    k.expect(k.op("tcvt", [k.load(values, source)], k.empty(values.shape, target), inside=options), expected)
    return k


def run_every_form(k, target):
    for form in ["--unlowered"], [], ["--emit", "pto-cpp"], ["--emit", "ascendc"]:
        k.run("--target", target, *form)


def test_only_a5_heeds_sat_mode_in_every_conversion():
    run_every_form(convert(LARGE, "f32", "i32", LARGE.clip(-(2**31), 2**31 - 1)), "a3")
    run_every_form(convert(LARGE, "f32", "i32", LARGE.astype(np.int64)), "a5")
    run_every_form(convert(LARGE, "f32", "f16", np.where(LARGE, np.copysign(np.inf, LARGE), 0), "ON"), "a3")
    run_every_form(convert(LARGE, "f32", "f16", LARGE.clip(-65504, 65504), "ON"), "a5")


def test_only_a3_wraps_to_i16_by_way_of_a_saturated_i32():
    values = LARGE + 512
    run_every_form(convert(values, "f32", "i16", values.clip(-(2**31), 2**31 - 1).astype(np.int64)), "a3")
    run_every_form(convert(values, "f32", "i16", values.astype(np.int64)), "a5")


def test_i32_reaches_f16_through_f32():
    values = np.arange(-32, 32).reshape(1, 64) * 1001
    k = convert(values, "i32", "f16", values, mode="FLOOR")
    for target, steps in ("a3", 1), ("a5", 2):
        run_every_form(k, target)
        assert harness.compile_kernel(k.source(), "--target", target).passes().stdout.count("TCVT(") == steps


def test_a_load_into_fractals_takes_its_width_from_the_tile():
    k = Builder()
    view = k.view(k.pointer(np.ones((16, 20)), "f16"), (16, 20))
    k.op("tload", [view], k.empty((16, k.argument(32, "index")), "f16", "mat", shape=(16, 32), dynamic=True))
    k.check("--target", "a3").passes()
    k.check("--target", "a5").fails("bounds", "reads the 32 valid columns", "its view has only 20", at="pto.tload")


harness.run_tests(globals())
