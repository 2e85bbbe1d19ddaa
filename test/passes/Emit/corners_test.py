# RUN: env PYTHONPATH=%S/Inputs:%S/../../support python %s
"""Forms that pto-isa gets wrong are spelt in another way, or refused. In C++ the simulator reports each such form."""

import corners
import harness
import numpy as np
from builder import Builder
from corners import strided


def merged(selection):
    """One kernel for many corners, since each run of C++ starts a compiler."""
    k = Builder()
    for function, arguments in selection:
        k.label, k.random = f"{function.__name__} {arguments}", np.random.default_rng(1)
        function(k, *arguments)
    k.arguments = {name: np.ravel(value) if np.ndim(value) else value for name, value in k.arguments.items()}
    return k


def test_each_corner_gives_numpys_answer():
    for on_cube in False, True:
        k = merged(corner for corner in corners.CORNERS if ("_l1" in corner[0].__name__) == on_cube)
        k.run("--unlowered")
        for target in "a3", "a5":
            k.run("--target", target)
            for form in "pto", "pto-cpp", "ascendc":
                k.run("--target", target, "--emit", form)


def test_a_stride_that_is_the_tensors_width_needs_no_branch():
    k = Builder()
    width = k.argument(20, "index")
    view = strided(k, k.pointer(np.zeros(100), "f32"), (5, 20), (width, 1))
    k.op("tload", [view], k.empty((5, 20), "f32"))
    assert "to_line" in harness.compile_kernel(k.source()).passes().stdout
    as_wide = k.source().replace(f"shape = [{k.indices((5, 20))}]", f"shape = [{k.indices((5, width))}]")
    assert "to_line" not in harness.compile_kernel(as_wide).passes().stdout


def test_the_vector_pipe_waits_for_a_concatenation_on_the_scalar_unit():
    for cols, waits in (13, True), (16, False):
        k = Builder()
        k.op("tconcat", [k.empty((2, cols), "f32"), k.empty((2, 8), "f32")], k.empty((2, cols + 8), "f32"))
        after = harness.compile_kernel(k.source()).passes().stdout.partition("TCONCAT")[2]
        assert ("wait_flag(PIPE_S, PIPE_V, EVENT_ID0)" in after) == waits


def test_the_mask_is_reset_after_a_count():
    k = merged([(corners.count_before_an_op_that_expects_a_full_mask, ())])
    for form, count, reset in ("pto-cpp", "TCI", "set_vector_mask(-1, -1)"), ("pto", "pto.tci", "pto.texpands"):
        assert reset in harness.compile_kernel(k.source(), "--emit", form).passes().stdout.partition(count)[2]


def test_ascend_c_selects_only_if_the_end_of_ub_is_free():
    for address in 0, 184 << 10:
        k = Builder()
        tile = k.empty((1, 64), "f32", address=address)
        k.op("tsel", [k.empty((1, 8), "ui8"), tile, tile], k.empty((1, 64), "f32"))
        result = harness.compile_kernel(k.source(), "--emit", "ascendc")
        result.fails(None, "last 8 KiB of UB", at="pto.tsel") if address else result.passes()


def refuses(k, phrase, op, targets=("a3",)):
    for target in targets:
        for form in "pto", "pto-cpp":
            harness.compile_kernel(k.source(), "--target", target, "--emit", form).fails(None, phrase, at=f"pto.{op}")


def test_a_small_scratch_tile_is_refused():
    for name, result, small, enough in [
        ("trowsum", ((8, 1), "f32", "column"), (8, 64), (8, 128)),
        ("trowmax", ((8, 1), "f32", "column"), (7, 64), (8, 64)),
        ("tcvt", ((8, 256), "i16"), (1, 248), (1, 256)),
    ]:
        for scratch in small, enough:
            k = Builder()
            k.op(name, [k.empty((8, 256), "f32"), k.empty(scratch, "f32")], k.empty(*result))
            if scratch == small:
                refuses(k, "would write past this scratch tile", name)
            else:
                harness.compile_kernel(k.source()).passes()


def test_a_supplied_scratch_tile_holds_a_block_for_each_of_8_rows():
    k = Builder()
    ins = [k.empty((1, 32), "f32"), k.empty((1, 1), "f32", "column")]
    k.op("tquant", ins, k.empty((1, 32), "i8"), after="{quant_type = #pto<quant_type INT8_SYM>}")
    assert "Tile<TileType::Vec, float, 2, 32," in harness.compile_kernel(k.source()).passes().stdout


def test_a_scratch_tile_for_run_time_rows_holds_256():
    k, options = Builder(), {"dynamic": True}
    tile = k.empty((255, 8), "f32", shape=(512, 8), **options)
    column = k.empty((255, 1), "f32", "column", shape=(512, 1), **options)
    k.op("trowexpandadd", [tile, column, k.empty((240, 8), "f32")], tile)
    refuses(k, "needs a scratch tile of 8192 bytes", "trowexpandadd")


def test_what_has_no_other_spelling_is_refused():
    k = Builder()
    sums = k.empty((9, 32), "f32", "acc", shape=(32, 32), options=", compact=1")
    k.op("tmov", [sums], k.empty((9, 32), "f16", "mat", shape=(32, 32)))
    refuses(k, "ignores `compact`", "tmov", ("a3", "a5"))
    k = Builder()
    k.op("tstore", [k.empty((16, 16), "f32", "acc")], strided(k, k.pointer(0, "f32"), (16, 16), (8, 1)))
    refuses(k, "rows that overlap", "tstore", ("a3", "a5"))
    k = Builder()
    turned = k.empty((32, 24), "f32", "turned", shape=(32, 32))
    k.op("tmov", [turned], k.empty((32, 24), "f32", "left", shape=(32, 32), options=", compact=1"))
    refuses(k, "pads transposed f32", "tmov")
    k = Builder()
    k.op("tfillpad", [k.empty((512, 5), "f32")], k.empty((512, 8), "f32", options=", pad=1"))
    refuses(k, "only 510 rows", "tfillpad")
    k = Builder()
    ins = [k.empty((8, 1), "f32", "column"), k.empty((8, 1), "f32"), k.empty((8, 8), "f32")]
    k.op("trowexpandsub", ins, k.empty((8, 1), "f32"))
    refuses(k, "cannot tell the operands apart", "trowexpandsub")


def test_overlapping_rows_of_the_accumulator_are_a_fault_at_run_time():
    k = Builder()
    factors = [
        k.op("tmov", [k.load(np.eye(16), "f16", "mat")], k.empty((16, 16), "f16", to)) for to in ("left", "right")
    ]
    sums = k.op("tmatmul", factors, k.empty((16, 16), "f32", "acc"))
    k.op("tstore", [sums], strided(k, k.pointer(np.zeros(256), "f32"), (16, 16), (8, 1), dynamic=True))
    k.check().fails("bounds", "rows that overlap", at="pto.tstore")


harness.run_tests(globals())
