# RUN: python %s
"""Loops with round trips overlap their trips, and keep their results."""

import re

import harness
import numpy as np
from kit import Kernel, X, alloc, load, loop, op, section, send, square, store, take, when

SQUARES = X @ X
FOURTHS = SQUARES @ SQUARES


def _fifos(depth=""):
    return [
        f"@first cube -> vector {depth} split rows : !acc -> !half",
        f"@back vector -> cube {depth} split rows : !half -> !mat",
        f"@second cube -> vector {depth} split rows : !acc -> !half",
    ]


def _cube(tile):
    """Sends the square of a tile, and then the square of the reply."""
    return [
        alloc("x_mat", type="mat"),
        load("x_mat", tile, type="mat"),
        send("first", "s", square("s", "x_mat"), type="acc"),
        take("back", "r", send("second", "t", square("t", "r"), type="acc"), type="mat"),
    ]


def _vector(*use):
    """Replies with the negated square, which it keeps as `%kept`. `use` has the fourth power as `%t`."""
    reply = send("back", "r", op("tneg", "r", "s", type="half"), type="half")
    keep = op("tmov", "kept", "s", type="half")
    return [
        alloc("kept", type="half"),
        take("first", "s", reply, keep, type="half"),
        take("second", "t", *use, type="half"),
    ]


def _sum_and_store(tile):
    return _vector(op("tadd", "t", "t", "kept", type="half"), store("t", tile, type="half"))


def _mixed(cube, vector, depth=""):
    return Kernel(section("cube", cube), section("vector", vector), fifos=_fifos(depth))


def _with_lag(kernel, lag):
    kernel.text = kernel.text.replace(
        "objectfifo.release @back (Consume, 1)\n}",
        f"objectfifo.release @back (Consume, 1)\n}} {{objectfifo.lag = {lag}}}",
    )
    return kernel


def _plain(depth=""):
    return _mixed(loop("i", "n", _cube("i")), loop("i", "n", _sum_and_store("i")), depth)


def test_round_trip_overlaps():
    kernel = _plain()
    assert re.search(r"^pipelined with a lag of \d.*%\w+ gets \d copies", kernel.remarks())
    for n in (0, 1, 2, 5, 20):
        kernel.compute((FOURTHS + SQUARES)[:n], n)
    in_turns = _with_lag(_plain(), 0)
    assert "not pipelined" in in_turns.remarks()
    assert 1.5 * kernel.time(40)["cycles"] < in_turns.time(40)["cycles"]


def test_stated_lag():
    for lag in (1, 2, 3, 9):
        kernel = _with_lag(_plain(), lag)
        assert f"lag of {lag} " in kernel.remarks()
        kernel.compute((FOURTHS + SQUARES)[:11], 11)


def test_stated_depth_caps_the_lag():
    for depth, remark in ((1, "not pipelined.*would need depth 2"), (2, r"lag of 2 .*would need depth 3")):
        kernel = _plain(f"depth {depth}")
        assert re.search(remark, kernel.remarks())
        kernel.compute((FOURTHS + SQUARES)[:9], 9)


def test_many_objects_for_each_reply():
    """The vector cores feed the steps of a sum, as in a GEMM that dequantises, and finish its result."""
    for trips, depth in (("n", ""), ("n", "depth 2"), (20, "")):
        start = [alloc("x_mat", type="mat"), load("x_mat", "i", type="mat"), square("t", "x_mat")]
        # With a single inner loop, that would be the one to be pipelined.
        steps = [loop(j, trips, take("back", "r", square("t", "r", adds=True), type="mat")) for j in "jk"]
        feed = [loop(j, trips, send("back", "r", load("r", f"i + {j}", type="half"), type="half")) for j in "jk"]
        cube = loop("i", 6, send("second", "t", start, steps, type="acc"))
        vector = loop("i", 6, feed, take("second", "t", store("t", "i", type="half"), type="half"))
        kernel = Kernel(section("cube", cube), section("vector", vector), fifos=_fifos(depth)[1:])
        assert "pipelined with a lag of 1 " in kernel.remarks()
        for n in (0, 1, 20) if trips == "n" else (20,):
            kernel.compute([SQUARES[i] + 2 * SQUARES[i : i + n].sum(axis=0) for i in range(6)], n)


def test_many_replies_for_each_object():
    ask = [
        alloc("x_mat", type="mat"),
        load("x_mat", "i", type="mat"),
        send("first", "s", square("s", "x_mat"), type="acc"),
    ]
    steps = loop("j", "n", take("back", "r", square("t", "r", adds=True), type="mat"))
    finish = [alloc("t", type="acc"), square("t", "x_mat"), steps, store("t", "i", type="acc")]
    replies = loop("j", "n", send("back", "r", op("tneg", "r", "s", type="half"), type="half"))
    vector = loop("i", 6, take("first", "s", replies, type="half"))
    kernel = Kernel(section("cube", loop("i", 6, ask, finish)), section("vector", vector), fifos=_fifos()[:2])
    assert "pipelined with a lag of 1 " in kernel.remarks()
    for n in (0, 1, 20):
        kernel.compute((SQUARES + n * FOURTHS)[:6], n)


def test_an_object_held_around_the_inner_loop_keeps_the_pipeline_full():
    ask = [load("x_mat", "i + j", type="mat"), send("first", "s", square("s", "x_mat"), type="acc")]
    steps = loop("j", "n", ask, take("back", "r", square("t", "r", adds=True), type="mat"))
    start = [alloc("x_mat", type="mat"), load("x_mat", "i", type="mat"), square("t", "x_mat")]
    replies = loop(
        "j", "n", take("first", "s", send("back", "r", op("tneg", "r", "s", type="half"), type="half"), type="half")
    )
    result = take("second", "t", store("t", "i", type="half"), type="half")
    kernel = _mixed(loop("i", 5, send("second", "t", start, steps, type="acc")), loop("i", 5, replies, result))
    assert "across the trips of the enclosing loop" in kernel.remarks()
    for n in (0, 1, 4):
        kernel.compute([SQUARES[i] + FOURTHS[i : i + n].sum(axis=0) for i in range(5)], n)


def test_cores_that_both_send_first_need_room_for_a_whole_trip():
    """Sends go before receipts in a pipelined trip, so with one slot each both cores would wait for ever."""
    cube, vector = [], []
    for k in (0, 1):
        product = send("first", f"s{k}", square(f"s{k}", "x_mat"), type="acc")
        cube += [load("x_mat", f"2 * i + {k}", type="mat"), product, take("back", f"r{k}", type="mat")]
        vector += [send("back", f"r{k}", load(f"r{k}", "i", type="half"), type="half")]
        vector += [take("first", f"s{k}", store(f"s{k}", f"2 * i + {k}", type="half"), type="half")]
    cube = section("cube", alloc("x_mat", type="mat"), loop("i", "n", cube))
    Kernel(cube, section("vector", loop("i", "n", vector)), fifos=_fifos("depth 1")[:2]).compute(SQUARES[:10], 5)


def test_a_batch_caps_the_lag():
    kernel = _with_lag(_plain(), 28)
    kernel.text = kernel.text.replace("split rows :", "split rows {batch = 2 : i32} :")
    assert re.search("lag of 24 .*would need depth 14", kernel.remarks())
    kernel.compute((FOURTHS + SQUARES)[:40], 40)


def test_pipeline_stays_full_across_uneven_and_empty_runs():
    trips = "i % 4"
    gather = loop("j", trips, _vector(op("tadd", "sum", "sum", "t", type="half")))
    vector = [alloc("sum", type="half"), load("sum", "i", type="half"), gather, store("sum", "i", type="half")]
    kernel = _mixed(loop("i", "n", loop("j", trips, _cube("i + j"))), loop("i", "n", vector))
    assert "across the trips of the enclosing loop" in kernel.remarks()
    for n in (0, 1, 2, 4, 5, 10):
        kernel.compute([X[i] + FOURTHS[i : i + i % 4].sum(axis=0) for i in range(n)], n)


def test_round_trip_under_a_condition():
    kernel = _mixed(
        loop("i", "n", when("i % 3 != 1", _cube("i"))), loop("i", "n", when("i % 3 != 1", _sum_and_store("i")))
    )
    assert kernel.remarks().startswith("pipelined")
    kernel.compute([(i % 3 != 1) * (FOURTHS + SQUARES)[i] for i in range(10)], 10)


def test_loops_that_are_written_differently():
    kernel = _mixed(loop("i", "n", _cube("i")), loop("i", "n + n - n", _sum_and_store("i")))
    assert kernel.remarks().startswith("pipelined")
    kernel.compute((FOURTHS + SQUARES)[:7], 7)


def test_a_count_in_iter_args():
    header = "scf.for %i = %c0 to %n step %c1 iter_args(%at = %c1) -> index {"
    counted = [header, _sum_and_store("at"), "%next = arith.addi %at, %c2 : index", "scf.yield %next : index", "}"]
    kernel = _mixed(loop("i", "n", _cube("i")), counted)
    assert kernel.remarks().startswith("pipelined")
    expected = np.zeros_like(X[:18])
    expected[1::2] = (FOURTHS + SQUARES)[:9]
    kernel.compute(expected, 9)


def test_a_true_recurrence_is_left_alone():
    reply = send("back", "r", op("tmin", "r", "s", "carry", type="half"), type="half")
    keep = [op("tmin", "carry", "t", "carry", type="half"), store("t", "i", type="half")]
    body = [take("first", "s", reply, type="half"), take("second", "t", keep, type="half")]
    kernel = _mixed(
        loop("i", "n", _cube("i")), [alloc("carry", type="half"), load("carry", 0, type="half"), loop("i", "n", body)]
    )
    assert re.search("not pipelined.*@back", kernel.remarks())
    carry, expected = X[0], []
    for i in range(2):
        reply = np.minimum(SQUARES[i], carry).astype(np.float64)
        expected.append(reply @ reply)
        carry = np.minimum(expected[-1], carry)
    kernel.compute(expected, 2)


harness.run_tests(globals())
