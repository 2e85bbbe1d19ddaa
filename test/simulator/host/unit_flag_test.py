"""The unit flag orders the matrix unit and FIX piece by piece, and only on the bytes of L0C."""

# RUN: python %s

from pathlib import Path

import cpp
import harness
import numpy as np

PATH = Path(__file__).parent / "Inputs/unit_flag.cce"
STORE = "TSTORE<STPhase::Final>(to, sum);"
EVENT = "set_flag(PIPE_{0}, PIPE_{1}, EVENT_ID0); wait_flag(PIPE_{0}, PIPE_{1}, EVENT_ID0);"


def check(*edits):
    return cpp.check(cpp.changed(PATH.read_text(), *edits))


def count_cycles(text):
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 64, 64)).astype(np.float16)
    result = cpp.run(text, save=["out"], a=a, b=b).passes()
    np.testing.assert_array_equal(result["out"].reshape(2, 64, 64), [2 * a.astype(np.float32) @ b] * 2)
    return result.report["cycles"]


def test_both_pipes_overlap():
    """With events the store would start after the matmuls, and the next matmul after the store."""
    with_events = cpp.changed(
        PATH.read_text(),
        (STORE, EVENT.format("M", "FIX") + "TSTORE(to, sum);" + EVENT.format("FIX", "M")),
        ("<AccPhase::Partial>", ""),
        ("<AccPhase::Final>", ""),
    )
    # Each of the two stores hides nearly all of a matmul of 70 cycles at either side, but for the last.
    assert 2 * 60 < count_cycles(with_events) - count_cycles(PATH.read_text()) < 3 * 70 + 20


def test_a_tile_that_is_pushed():
    push = "TPUSH<decltype(pipe), decltype(sum), TILE_NO_SPLIT>(pipe, sum);"
    for uses_flag, kind in [("true", "ffts"), ("false", "race")]:
        pipe = f"TPipe<0, DIR_C2V, 16384, 4, 2, true, {uses_flag}> pipe(out, 0, 0);\nfor (int i"
        result = check((STORE, push), ("for (int i", pipe))
        assert f"error: {kind}" in result.stderr and ("race" in result.stderr) == (kind == "race"), result.stderr


def test_a_store_before_the_last_matmul_hangs():
    check(("ACC<AccPhase::Final>", "ACC<AccPhase::Partial>")).fails("deadlock", "unit flag", "matmul", at=STORE)


def test_a_store_that_keeps_the_flag_hangs_the_next_matmul():
    check(("STPhase::Final", "STPhase::Partial")).fails("deadlock", "unit flag", "store", at="TMATMUL<")


def test_flags_left_full():
    check(("STPhase::Final", "STPhase::Partial"), ("i < 2", "i < 1")).fails("flag", "unit flags", at="TMATMUL_ACC")


def test_a_store_without_it_races():
    plain = "TSTORE(to, sum);"
    check((STORE, plain), ("AccPhase::Final", "AccPhase::Partial")).fails("race", "M->FIX", at=plain)


def test_it_does_not_order_gm():
    read_back = "if (i) {" + EVENT.format("M", "MTE2") + "\nTLOAD(inL1[0], Square<half>((half *)out)); }\n"
    check((STORE, read_back + STORE)).fails("race", "FIX->MTE2", at="(half *)out")


harness.run_tests(globals())
