# RUN: python %s
"""A stage may name a tile of another stage, in a choice that never falls on it."""

import harness
from crossing import Fifo, W, finish, kernel, loop, multiply, transfer, verify


def test_a_tile_that_is_never_chosen():
    ask, reply = Fifo("ask"), Fifo("reply", down=False)
    loads = "".join(f"{tile} = pto.alloc_tile : !mat\n" + transfer("x", "i", tile, "!mat") for tile in ("%a", "%b"))
    choice = """%always = arith.cmpi eq, %i, %c0 : index
%chosen = scf.if %always -> (!mat) {
scf.yield %a : !mat
} else {
scf.yield %b : !mat
}
"""
    question = ask.holding("Produce", lambda product: multiply("%chosen", product))
    cube = loop(1, loads + choice + question + reply.keep("i") + finish("%b", 1))
    source = kernel(cube, loop(1, ask.answer(reply)), [ask, reply])
    assert "remark: pipelined" in verify(source, lambda x: [(x[0] @ W + 1) @ W, x[0] @ W], 0).stderr


harness.run_tests(globals())
