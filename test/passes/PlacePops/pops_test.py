# RUN: python %s
"""Hand-written pipes get their in-core sync and their bytes, and what TPipe would get wrong is refused."""

import harness
from crossing import Fifo, W, compute, loop, transfer, verify, when
from slot_pipes import access, in_sections, initialize, pop, push, reserve, stream

FORMS = ((), ("--emit", "pto"), ("--emit", "pto-cpp"), ("--unlowered",))
PIPE = reserve("slots", 4096) + initialize("pipe", "slots")
DECLARE = "%t = pto.declare_tile -> !half\n"
POP = access("tpop", "%t", "!half")


def test_a_stream_each_way():
    for down in (True, False):
        for slots, local in ((1, 1), (2, 2), (3, 2), (4, 1), (8, 8), (14, 3)):
            source = stream(down, slots=slots, options=f", local_slot_num = {local}")
            for n in (0, 1, slots, slots + 1, 2 * slots + 1, 40):
                verify(source, lambda x, n=n: x[:n] @ W, n)
        for form in FORMS:
            verify(stream(down), lambda x: x[:11] @ W, 11, *form)


def test_a_pop_does_not_wait_for_work_on_another_local_slot():
    work = "pto.tadds ins(%t, %one : !half, f32) outs(%t : !half)\n" * 40

    def cycles(local):
        shared = reserve("slots", 4096) + initialize("pipe", "slots", options=f", local_slot_num = {local}")
        vector = DECLARE + loop("n", POP + work + transfer("out", "i", "%t", "!half"))
        return verify(in_sections(loop("n", push("i")), vector, shared), lambda x: x[:30] @ W + 40, 30).report["cycles"]

    assert cycles(4) < cycles(1)


def test_two_tiles_held_at_once():
    second = "%u = pto.declare_tile -> !half\n" + access("tpop", "%u", "!half")
    add = "pto.tadd ins(%t, %u : !half, !half) outs(%u : !half)\n"
    vector = loop("n", DECLARE + POP + second + add + transfer("out", "i", "%u", "!half"))
    for form in FORMS:
        verify(in_sections(loop("2 * n", push("i")), vector, PIPE), lambda x: (x[:18:2] + x[1:18:2]) @ W, 9, *form)


def test_an_alias_follows_the_latest_pop():
    """The two aliases have the same text, and the loop's may come after either pop."""
    flat = "!pto.tile_buf<vec, 1x128xf32>"

    def use(name, index):
        return (
            f"%{name} = pto.treshape %t : !half -> {flat}\n"
            f"pto.tadds ins(%{name}, %one : {flat}, f32) outs(%{name} : {flat})\n"
        ) + transfer("out", index, "%t", "!half")

    vector = DECLARE + POP + use("a", 0) + POP + loop("n", use("b", "i + 1") + when("i + 1 < n", POP))
    for form in FORMS:
        verify(in_sections(loop("n + 1", push("i")), vector, PIPE), lambda x: x[:10] @ W + 1, 9, *form)


def test_planned_tiles_keep_off_the_local_slots():
    """With and without a reservation, the slots are where the planner would start."""
    constant = "%slots = arith.constant 0 : i32\n"
    add = "pto.tadd ins(%t, %bias : !half, !half) outs(%t : !half)\n"
    vector = "%bias = pto.alloc_tile : !half\npto.texpands ins(%one : f32) outs(%bias : !half)\n"
    vector += loop("n", DECLARE + POP + add + transfer("out", "i", "%t", "!half"))
    for address in (constant, reserve("slots", 4096, base=0)):
        verify(
            in_sections(loop("n", push("i")), vector, address + initialize("pipe", "slots")), lambda x: x[:9] @ W + 1, 9
        )


def test_pipes_beside_a_fifo():
    fifo = Fifo("f", down=False)
    cube, vector = loop("n", push("2 * i") + fifo.keep("2 * i + 1")), loop("n", pop("2 * i") + fifo.send("2 * i + 1"))
    verify(in_sections(cube, vector, PIPE, [fifo]), lambda x: x[:26] @ W, 13)


def test_a_pipe_that_is_opened_in_a_loop():
    """It closes without waiting for a batch that is not whole."""

    def reopened(slots):
        opening = initialize("pipe", "slots", slots=slots)
        cube, vector = (loop(3, opening + loop("n", use("j * n + i")), "j") for use in (push, pop))
        return in_sections(cube, vector, reserve("slots", 4096))

    assert "whole batches of 2 objects" in verify(reopened(4), lambda x: x[:12] @ W, 4).stderr
    harness.check(reopened(4), n=5).fails("race")
    assert "warning" not in verify(reopened(3), lambda x: x[:15] @ W, 5).stderr


def views(direction=1):
    def end(opens, closes, rows, transfer_op):
        entry, window = f"!pto.tensor_view<{rows}x16xf32>", "!gm_whole" if rows == 16 else "!gm_half"
        return (
            f"%e = pto.declare_global -> {entry}\n",
            access(opens, "%e", entry)
            + f"%s = pto.partition_view %e, offsets = [%c0, %c0], sizes = [%c{rows}, %c16] : {entry} -> {window}\n"
            + transfer_op
            + access(closes, "%e", entry),
        )

    declare, fill = end("talloc", "tpush", 16, "pto.tstore ins(%p : !acc) outs(%s : !gm_whole)\n")
    cube = declare + loop("n", "%p = pto.alloc_tile : !acc\n" + compute("i", "%p") + fill)
    declare, read = end("tpop", "tfree", 8, "pto.tload ins(%s : !gm_half) outs(%t : !half)\n")
    vector = declare + loop("n", "%t = pto.alloc_tile : !half\n" + read + transfer("out", "i", "%t", "!half"))
    return in_sections(cube, vector, initialize("pipe", direction=direction))


def test_views():
    for form in FORMS:
        verify(views(), lambda x: x[:13] @ W, 13, *form)


def test_refusals():
    def refused(source, *phrases, kind=None, at=None):
        harness.compile_kernel(source).fails(kind, *phrases, at=at)

    verify(stream(size=3584), lambda x: x[:9] @ W, 9)
    refused(stream(size=3552), '"slots" reserves 3552 bytes, but 4 local slots need 3584', kind="bounds", at="reserve_")
    for slots in (5, 7, 9):
        refused(stream(slots=slots), f"object {slots} can overwrite object 0", kind="race", at="initialize_l2g2l")
    refused(stream(slots=16), "at most 15", kind="flag")
    refused(views(direction=3), "two rings of a two-way pipe overlap", kind="race")
    refused(stream().replace("address_space<vec>", "address_space<mat>"), '"slots" is in mat')
    refused(in_sections("", DECLARE + transfer("out", 0, "%t", "!half")), "%t is used, but no pipe gives it a slot")
    clash = stream(options=", flag_base = 4").replace(
        "pto.section.cube {", "pto.section.cube {\npto.sync.set <PIPE_FIX>, 5"
    )
    refused(clash, "cross-core id 5 has two users", "this pto.initialize_l2g2l_pipe", kind="flag")


harness.run_tests(globals())
