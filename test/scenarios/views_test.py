# RUN: python %s
"""An end may touch its slot in GM from another pipe than the one that signals for it."""

import harness
import numpy as np
from kit import Kernel, X, alloc, load, loop, section, send, square, store, take

SLOT = "!pto.partition_tensor_view<8x16xf32>"
ATOMIC = "{atomicType = #pto<atomic_type atomic_add>}"


def _kernel(*body):
    cube = [alloc("m", type="mat"), load("m", "i", "mat"), send("f", "c", square("c", "m"), type="acc")]
    vector = [alloc("a", "b", type="half"), load("a", "i", "half"), take("f", "slot", body, type=SLOT[1:])]
    return Kernel(
        section("cube", loop("i", "n", cube)),
        section("vector", loop("i", "n", vector, store("a", "i", "half"))),
        fifos=[f"@f cube -> vector depth 2 split rows : !acc -> {SLOT}"],
    )


def _verify(kernel, expected):
    for target in ("a3", "a5"):
        result = harness.run(kernel.text, "--target", target, save=["out"], x=X, out=np.zeros_like(X), n=7).passes()
        np.testing.assert_array_equal(result["out"].reshape(X.shape)[:7], expected[:7])
    assert kernel.lower().count("<PIPE_ALL>") == 2


def test_a_consumer_adds_to_its_slot_and_reads_the_sum():
    add = f"pto.tstore ins(%a : !half) outs(%slot : {SLOT}) {ATOMIC}"
    _verify(_kernel(add, f"pto.tload ins(%slot : {SLOT}) outs(%a : !half)"), X @ X + X)


def test_a_consumer_only_stores_to_its_slot():
    """Nothing but the sync around the signals keeps this store from the producer's."""
    _verify(_kernel(f"pto.tstore ins(%a : !half) outs(%slot : {SLOT})"), X)


harness.run_tests(globals())
