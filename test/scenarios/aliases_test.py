# RUN: python %s
"""Sync follows bytes, whatever they are called."""

import re

import numpy as np
from harness import run_tests
from kit import Kernel, X, acquire, alloc, corner, load, loop, op, release, send, store, take

HALVES = [
    *alloc("whole"),
    "%top = pto.subview %whole[%c0, %c0] sizes [8, 16] : !vec -> !half",
    "%bottom = pto.subview %whole[%c8, %c0] sizes [8, 16] : !vec -> !half",
]


def test_half_is_written_and_the_whole_is_read():
    kernel = Kernel(HALVES, load("whole", 0), op("tneg", "bottom", "bottom", type="half"), store("whole", 0))
    kernel.compute([np.vstack([X[0, :8], -X[0, 8:]])])


def test_disjoint_views_get_no_sync():
    fill = ["%one = arith.constant 1.0 : f32", "pto.texpands ins(%one : f32) outs(%bottom : !half)"]
    kernel = Kernel(HALVES, load("top", 0, "half", row=0), fill, store("whole", 0))
    kernel.compute([np.vstack([X[0, :8], np.ones((8, 16))])])
    assert set(re.findall(r"set_flag\[<PIPE_(\w+)>, <PIPE_(\w+)>", kernel.lower())) == {("MTE2", "MTE3"), ("V", "MTE3")}


def test_new_tile_takes_the_bytes_of_one_being_stored():
    # Two of these do not fit in UB together.
    Kernel([[corner(name, 2048), load(name, i), store(name, i)] for i, name in enumerate("ab")]).compute(X[:2])


def test_two_slots_of_one_ring_in_a_trip():
    produce = [acquire("ring", "Produce", "p", "q"), load("p", "2 * i"), load("q", "2 * i + 1")]
    consume = [acquire("ring", "Consume", "a", "b"), op("tsub", "b", "a", "b"), store("b", "i")]
    body = loop("i", "n", produce, release("ring", "Produce", 2), consume, release("ring", "Consume", 2))
    for depth in (2, 3, 4):
        Kernel(body, fifos=[f"@ring vector -> vector depth {depth} : !vec"]).compute(X[0:14:2] - X[1:14:2], 7)


def test_a_slot_of_each_of_two_rings_in_a_trip():
    produce = [send("even", "p", load("p", "2 * i")), send("odd", "q", load("q", "2 * i + 1"))]
    consume = take("even", "a", take("odd", "b", op("tsub", "b", "a", "b"), store("b", "i")))
    fifos = ["@even vector -> vector depth 2 : !vec", "@odd vector -> vector depth 3 : !vec"]
    Kernel(loop("i", "n", produce, consume), fifos=fifos).compute(X[0:14:2] - X[1:14:2], 7)


run_tests(globals())
