# RUN: python %s
"""The loads of a trip that overfills a pipe's queue are issued one trip early."""

import harness
from kit import Kernel, X, alloc, load, loop, section, send, square, store, take

SQUARES = X @ X
REMARK = "loads are issued one trip early"


def _is_early(kernel):
    return REMARK in kernel.remarks()


def _trip(tile, tensor="x"):
    """`sum` gains 8 times the square of a tile. The other loads only take time."""
    names = [f"m{index}" for index in range(12)]
    loads = [load(name, tile, "mat", tensor) for name in names]
    return [alloc(*names, type="mat"), loads, loop("j", 8, square("sum", "m11", adds=True))]


def _start(tile):
    return [alloc("first", type="mat"), load("first", tile, "mat"), square("sum", "first")]


def _rows(trips, attribute=""):
    """Each of three rows adds up `trips` tiles, and goes through the vector cores."""
    inner = [loop("i", trips, _trip("r * 5 + i"))[:-1], "}" + attribute]
    return _with_vector_cores(loop("r", 3, send("f", "sum", _start("r + 40"), inner, type="acc")))


def _with_vector_cores(cube):
    vector = loop("r", 3, take("f", "half", store("half", "r", "half"), type="half"))
    fifo = "@f cube -> vector split rows : !acc -> !half"
    return Kernel(section("cube", cube), section("vector", vector), fifos=[fifo])


def test_runs_of_any_length():
    for trips in ("n", "n * r", "n * (2 - r)"):
        assert _is_early(_rows(trips))
        for n in (0, 1, 4):
            ends = [r * 5 + eval(trips, {"n": n, "r": r}) for r in range(3)]
            _rows(trips).compute([SQUARES[r + 40] + 8 * SQUARES[r * 5 : ends[r]].sum(axis=0) for r in range(3)], n)


def test_loads_run_ahead_from_one_run_into_the_next():
    """That takes an outer loop with no load of its own."""
    for trips in ("n", "n * r", "n * (2 - r)"):
        row = send("f", "sum", square("sum", "first"), loop("i", trips, _trip("r * 5 + i")), type="acc")
        kernel = _with_vector_cores([alloc("first", type="mat"), load("first", 40, "mat"), loop("r", 3, row)])
        assert "%r_lag1" in kernel.lower()
        for n in (0, 1, 4):
            ends = [r * 5 + eval(trips, {"n": n, "r": r}) for r in range(3)]
            kernel.compute([SQUARES[40] + 8 * SQUARES[r * 5 : ends[r]].sum(axis=0) for r in range(3)], n)


def test_a_load_of_what_the_trip_before_stored_stays():
    trips = loop("i", "n", _trip("i", "out"), store("sum", "i + 1", "acc"))
    kernel = Kernel(section("cube", alloc("sum", type="acc"), _start(0), store("sum", 0, "acc"), trips))
    assert not _is_early(kernel)
    kernel.compute([SQUARES[0], SQUARES[0] + 8 * SQUARES[0] @ SQUARES[0]], 1)


def test_it_is_faster_and_can_be_turned_off():
    early, late = _rows("n"), _rows("n", " {objectfifo.lag = 0}")
    assert _is_early(early) and not _is_early(late)
    assert early.time(30)["cycles"] < 0.95 * late.time(30)["cycles"]


harness.run_tests(globals())
