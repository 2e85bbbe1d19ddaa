"""A hand-written C++ kernel gives numpy's answer, and each fault that is planted in it is found at its line."""

# RUN: python %s

from pathlib import Path

import cpp
import harness
import numpy as np

PATH = Path(__file__).parent / "Inputs/scale.cce"
LOAD = "TLOAD(ring[slot], from);"
MULTIPLY = "TMULS(ring[slot], ring[slot], factor);"


def check(*edits, **arguments):
    return cpp.check(cpp.changed(PATH.read_text(), *edits), **({"tiles": 5, "factor": 2} | arguments))


def test_answer():
    x = np.random.default_rng(0).standard_normal((40, 64)).astype(np.float32)
    result = harness.run(PATH, "--blocks", 2, save=["out"], x=x, tiles=5, factor=0.1).passes()
    np.testing.assert_array_equal(result["out"].reshape(x.shape), x * np.float32(0.1))


def test_race():
    check((MULTIPLY, MULTIPLY + "\nTRELU(ring[slot], ring[slot]);")).fails("race", "TMULS", "ring[slot]", at="TRELU")


def test_deadlock():
    check(("set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID1);", "")).fails("deadlock", "call 2", at="wait_flag(PIPE_MTE3")


def test_leftover_flag():
    check(("wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID1);", "")).fails("flag", at="set_flag(PIPE_MTE3")


def test_unwritten_tile():
    check((LOAD, "")).fails("uninitialized", at=MULTIPLY)


def test_addresses():
    check(("2048", "196000")).fails("bounds", "UB", at=LOAD)
    check(("TASSIGN(ring[1], 2048);", "")).fails("bounds", "no TASSIGN", at=LOAD)
    check(("x + tile * 512", "x + tile * 512 - 8")).fails("bounds", "32 bytes before %x", at=LOAD)
    check(x=0).fails("bounds", "null", at=LOAD)
    check(x=np.zeros((39, 64), np.float32)).fails("argument", "2560 elements", at=LOAD)


def test_the_chips_rules():
    check((MULTIPLY, "TMATMUL(ring[0], ring[0], ring[1]);")).fails(None, "multiplies a left tile", at="TMATMUL")
    check(("float, 8, 64>;", "float, 8, 63>;")).fails(None, "whole 32-byte blocks", at=LOAD)
    check((MULTIPLY, "TCVT(ring[0], ring[0], RoundMode(1));")).fails(None, "does not know", at="TCVT")
    boxed = "Tile<TileType::Vec, float, 16, 32, BLayout::ColMajor, 16, 32, SLayout::RowMajor> boxed;"
    check((MULTIPLY, boxed + "TRESHAPE(boxed, ring[0]);")).fails(None, "cannot add or remove fractals")


def test_outside_the_subset():
    check(("TMULS", "TIMG2COL")).fails(None, "'TIMG2COL' is not declared", at="TIMG2COL")
    check(("ring[0], 0)", "ring[0], ring[0].Nothing())")).fails(None, "'Nothing'", at="Nothing")
    check(("int slot = 0;", "int slot = ;")).fails(None, "cannot compile", at="int slot")


def test_faults_of_the_kernels_own_code():
    check((MULTIPLY, "slot /= tile;")).fails("argument", "divides by zero", at="wait_flag(PIPE_MTE2")
    check((MULTIPLY, "slot = *ring[1].data();")).fails("bounds", "bad pointer", at="wait_flag(PIPE_MTE2")
    check((MULTIPLY, "for (volatile int zero = 0; !zero;) {}")).fails("limit", "endless", at="wait_flag(PIPE_MTE2")


harness.run_tests(globals())
