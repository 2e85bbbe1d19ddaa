# RUN: env PYTHONPATH=%S/Inputs:%S/../../support python %s
"""Ops whose tiles pto-isa does not take as they are get other views of them, or an error."""

import harness
import numpy as np
from builder import Builder
from corners import first_columns

RANDOM = np.random.default_rng(1)


def emit(k, target="a3"):
    """Runs both forms, and returns the C++."""
    for form in "pto", "pto-cpp":
        k.run("--target", target, "--emit", form)
    return harness.compile_kernel(k.source(), "--target", target).passes().stdout


def test_a_selection_between_pitches_goes_by_rows():
    k, (a, b, bits) = Builder(), RANDOM.integers(0, [[[99]], [[99]], [[2]]], (3, 4, 64))
    mask = k.load(np.packbits(bits[:, :32], axis=1, bitorder="little"), "ui8")
    ins = [mask, first_columns(k, k.load(a, "f32"), 32), k.load(b[:, :32], "f32")]
    k.expect(k.op("tsel", ins, k.empty((4, 32), "f32")), np.where(bits, a, b)[:, :32])
    assert "TSEL(to_line" in emit(k)


def test_a_signed_mask_or_an_inverted_window_goes_by_rows():
    for element, mode, goes_by_rows in ("i8", "eq", True), ("ui8", "ne", True), ("ui8", "eq", False):
        k, a = Builder(), RANDOM.integers(0, 3, (4, 256))
        whole = k.load(np.ones((4, 64)), element)
        option = f"{{cmpMode = #pto<cmp {mode}>}}"
        k.op("tcmps", [k.load(a, "f32"), k.constant(2, "f32")], first_columns(k, whole, 32), inside=option)
        bits = np.packbits((a == 2) == (mode == "eq"), axis=1, bitorder="little")
        k.expect(whole, np.hstack([bits, np.ones((4, 32), np.uint8)]))
        assert ("TCMPS(to_line" in emit(k)) == goes_by_rows


def test_an_extract_of_a_missing_type_is_a_move():
    for target, element, exists in ("a3", "i16", True), ("a5", "i16", False), ("a3", "i64", False):
        k, a = Builder(), RANDOM.integers(0, 99, (8, 64))
        part = k.op("textract", [k.load(a, element), k.constant(3), k.constant(16)], k.empty((4, 20), element))
        k.expect(part, a[3:7, 16:36])
        assert ("TEXTRACT(" in emit(k, target)) == exists


def test_a5_transposes_all_of_a_tile_of_bytes():
    k, a, b = Builder(), RANDOM.integers(-4, 5, (20, 64)), RANDOM.integers(-4, 5, (64, 32))
    turned = k.empty(a.shape, "i8", "turned", shape=(64, 64))
    k.op("tload", [k.view(k.pointer(a.T.copy(), "i8"), a.shape, "column")], turned)
    left = k.op("tmov", [turned], k.empty(a.shape, "i8", "left", shape=(64, 64)))
    right = k.op("tmov", [k.load(b, "i8", "mat")], k.empty(b.shape, "i8", "right"))
    k.expect(k.op("tmatmul", [left, right], k.empty((20, 32), "i32", "acc", shape=(64, 32))), a @ b)
    assert "TMOV(whole" in emit(k, "a5")


def test_what_has_no_other_view_is_refused():
    k = Builder()
    k.op("tfillpad", [first_columns(k, k.empty((4, 64), "f32"), 32)], k.empty((4, 32), "f32", options=", pad=1"))
    harness.compile_kernel(k.source()).fails(None, "copy the window to a tile of its own", at="pto.tfillpad")
    k = Builder()
    scale = first_columns(k, k.empty((4, 16), "f32"), 8)
    offset = first_columns(k, k.empty((4, 8), "f32"), 8)
    k.op("tdequant", [k.empty((4, 64), "i8"), scale, offset], k.empty((4, 64), "f32"))
    harness.compile_kernel(k.source()).fails(None, "a scale and an offset of one pitch", at="pto.tdequant")
    k = Builder()
    k.op("textract", [k.empty((8, 64), "i8"), k.constant(0), k.constant(0)], k.empty((4, 7), "i8"))
    harness.compile_kernel(k.source()).fails(None, "fills whole 32-byte blocks", at="pto.textract")
    k = Builder()
    k.op("texpands", [k.constant(1, "f32")], first_columns(k, k.empty((4, 64), "f32", "row"), 32))
    harness.compile_kernel(k.source()).fails(None, "rows are not adjacent", at="pto.texpands")


harness.run_tests(globals())
