# RUN: python %s
"""Races follow from the ordering alone. Each faulty kernel has a twin that differs only in what makes it right."""

import numpy as np
from harness import check, run, run_tests
from snippets import (
    FFTS,
    SET_FFTS,
    add,
    barrier,
    flag,
    kernel,
    load,
    loop,
    position,
    set_event,
    signal,
    signalling,
    store,
    tiles,
    wait_event,
    wait_signal,
)


def verdict(body, *options, arguments="", **values):
    return check(kernel(body, arguments), "--as-written", *options, **values)


def test_the_next_load_must_wait_for_the_last_read():
    def body(guard):
        trip = load("a", "%i") + flag("MTE2", "MTE3") + store("a", "%i") + guard
        return tiles("a") + loop("%c4", trip)

    verdict(body(flag("MTE3", "MTE2"))).passes()
    result = verdict(body(""))
    for phrase in ("pto.tload (%i = 1)", "pto.tstore (%i = 0)", "%a, bytes 0 to 4095 of UB", "the flag MTE3->MTE2"):
        assert phrase in result.stderr, result.stderr


def test_an_op_in_place_must_follow_an_earlier_read():
    def body(guard):
        return tiles("a", "b") + load("a") + flag("MTE2", "V") + add("b", "a", "a") + guard + add("a", "a", "a")

    verdict(body(barrier("V"))).passes()
    verdict(body("")).fails("race", "PIPE_V barrier")


def test_a_flag_covers_only_what_came_before_its_set():
    verdict(tiles("a") + load("a") + flag("MTE2", "MTE3") + store("a")).passes()
    late = tiles("a") + set_event("MTE2", "MTE3") + load("a") + wait_event("MTE2", "MTE3") + store("a")
    verdict(late).fails("race", "MTE2->MTE3", at="tstore")


def test_order_is_transitive():
    verdict(tiles("a") + load("a") + flag("MTE2", "V") + flag("V", "MTE3") + store("a")).passes()
    verdict(tiles("a") + load("a") + flag("V", "MTE3") + flag("MTE2", "V") + store("a")).fails("race")
    # What the scalar unit waits for, everything that it issues later follows.
    verdict(tiles("a") + load("a") + flag("MTE2", "S") + store("a")).passes()


def test_one_pipe_needs_barriers():
    verdict(tiles("a") + load("a") + load("a", "%c1")).fails("race", "a PIPE_MTE2 barrier")
    verdict(tiles("a") + load("a") + barrier("MTE2") + load("a", "%c1")).passes()
    verdict(tiles("a") + load("a") + barrier("V") + load("a", "%c1")).fails("race")
    verdict(tiles("a") + load("a") + barrier("ALL") + store("a")).passes()
    # A set does not hold its own pipe.
    verdict(tiles("a") + load("a") + flag("MTE2", "V") + load("a", "%c1")).fails("race")
    start = tiles("a", "b", "d") + load("a") + load("b") + barrier("ALL")
    verdict(start + add("d", "a", "a") + add("b", "a", "a")).passes()
    verdict(start + add("d", "a", "a") + add("a", "b", "b")).fails("race", "writes %a", "reads", "PIPE_V")


def test_only_small_matmuls_need_barriers():
    def matmuls(size):
        left = f"!pto.tile_buf<left, {size}x16xf16, slayout=row_major>"
        right = f"!pto.tile_buf<right, 16x{size}xf16, slayout=col_major>"
        acc = f"!pto.tile_buf<acc, {size}x{size}xf32, blayout=col_major, slayout=row_major, fractal=1024>"
        return f"""{tiles("l", kind=left)}{tiles("r", kind=right)}{tiles("s", kind=acc)}
            pto.tmatmul ins(%l, %r : {left}, {right}) outs(%s : {acc})
            pto.tmatmul.acc ins(%s, %l, %r : {acc}, {left}, {right}) outs(%s : {acc})"""

    verdict(matmuls(48)).fails("race", "PIPE_M barrier")
    verdict(matmuls(64)).passes()


def test_footprints_are_the_bytes_touched():
    half = "!pto.tile_buf<vec, 16x32xf32>"

    def halves(second):
        return f"""{tiles("a")}%one = arith.constant 1.0 : f32
            %left = pto.subview %a[%c0, %c0] sizes [16, 32] : !tile -> {half}
            %right = pto.subview %a[%c0, {second}] sizes [16, 32] : !tile -> {half}
            pto.texpands ins(%one : f32) outs(%left : {half})
            pto.texpands ins(%one : f32) outs(%right : {half})
            """

    verdict(halves("%c32")).passes()
    verdict(halves("%c24")).fails("race", "%right, bytes 96 to 3967 of UB", "writes as %left")
    verdict(halves("%c32") + flag("V", "MTE3") + store("a")).passes()
    verdict(halves("%c32") + store("a")).fails("race", "V->MTE3")


def test_a_new_tile_on_the_bytes_of_a_store_in_flight():
    body = tiles("a") + load("a") + flag("MTE2", "MTE3") + store("a") + "%b = pto.alloc_tile addr = %at4064 : !tile\n"
    verdict(body + barrier("MTE2") + load("b")).fails("race", "%b, bytes 4064 to 4095", "reads as %a")
    verdict(body.replace("at4064", "at4096") + load("b")).passes()


def test_through_gm_on_one_core():
    body = tiles("a", "b") + load("a") + flag("MTE2", "MTE3") + store("a", "%c3")
    verdict(body + load("b", "%c3", "out")).fails("race", "bytes 12288 to 16383 of %out", "MTE3->MTE2")
    verdict(body + load("b", "%c4", "out")).passes()


def test_the_hidden_scratch_of_a_row_broadcast():
    column = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"

    def body(address):
        return f"""{tiles("a")}%v = pto.alloc_tile addr = %at4096 : {column}
            %b = pto.alloc_tile addr = %at{address} : !tile
            {load("b")}pto.trowexpandadd ins(%a, %v : !tile, {column}) outs(%a : !tile)"""

    verdict(body(180 * 1024)).passes()
    verdict(body(184 * 1024)).fails("race", "the scratch space of pto-isa")


def test_between_the_vector_cores():
    body = tiles("a") + load("a") + flag("MTE2", "MTE3")
    # A kernel that does not ask which core it is has only one.
    verdict(body + store("a")).passes()
    verdict(position("lane", "subblock") + body + store("a", "%lane")).passes()
    verdict(position("lane", "subblock") + body + store("a")).fails("race", "vector core 0", "vector core 1")


def test_a_signal_covers_only_its_own_pipe():
    def handoff(pipe):
        produce = tiles("a") + load("a") + flag("MTE2", "MTE3") + store("a", "%lane") + signal(pipe, 0)
        consume = wait_signal(0) + tiles("m", kind="!mat") + load("m", "%c1", "out", "!mat")
        return check(signalling(consume, produce), "--as-written")

    handoff("MTE3").passes()
    handoff("V").fails("race", "%out", "cross-core flag is missing")


def test_a_signal_from_another_pipe_may_overtake():
    def handoff(second, waits_before):
        produce = tiles("a") + load("a") + flag("MTE2", "MTE3") + store("a", "%lane")
        read = tiles("m", kind="!mat") + load("m", "%c0", "out", "!mat")
        consume = wait_signal(0) * waits_before + read + wait_signal(0) * (2 - waits_before)
        return check(signalling(consume, produce + signal("MTE3", 0) + signal(second, 0)), "--as-written")

    handoff("MTE3", 1).passes()
    handoff("V", 1).fails("race")
    handoff("V", 2).passes()


def test_blocks_are_ordered_only_by_all_core_barriers():
    def exchange(sync):
        return f"""{SET_FFTS}{position("block", "block")}{tiles("a", "b")}
            %next = arith.addi %block, %c1 : index
            %neighbour = arith.remui %next, %c3 : index
            %result = arith.addi %block, %c3 : index
            {load("a", "%block")}{flag("MTE2", "MTE3")}{store("a", "%block")}{sync}
            {load("b", "%neighbour", "out")}{flag("MTE2", "MTE3", 2)}{store("b", "%result")}"""

    verdict(exchange(barrier("ALL")), "--blocks", 3, arguments=FFTS).fails("race", "two blocks")
    x = np.random.default_rng(0).standard_normal((1024, 64), np.float32)
    synced = kernel(exchange(signal("MTE3", 14, mode=0) + wait_signal(14)), FFTS)
    out = run(synced, "--as-written", "--blocks", 3, x=x, save=["out"]).passes()["out"]
    assert np.array_equal(out[48:96], np.roll(x[:48], -16, axis=0))


def test_a_late_block_writes_what_all_earlier_ones_read():
    last = f"%last = arith.cmpi eq, %block, %c99 : index\nscf.if %last {{\n{store('a', tensor='x')}}}"
    body = position("block", "block") + tiles("a") + load("a") + barrier("ALL") + last
    verdict(body, "--blocks", 99).passes()
    verdict(body, "--blocks", 100).fails("race", "of block 99")


def test_atomic_additions_conflict_only_with_other_accesses():
    body = (
        tiles("a")
        + load("a")
        + flag("MTE2", "MTE3")
        + store("a", options="{atomicType = #pto<atomic_type atomic_add>}")
    )
    ones = np.ones((1024, 64), np.float32)
    out = run(kernel(body), "--as-written", "--blocks", 5, x=ones, out=ones, save=["out"]).passes()["out"]
    assert (out[:16] == 6).all() and (out[16:] == 1).all()
    verdict(body + barrier("ALL") + load("a", tensor="out"), "--blocks", 2).fails("race", "adds to")


run_tests(globals())
