# RUN: python %s
"""Cross-core flags. Every run also checks for races, overflows, reserved ids and signals left at exit."""

import itertools
import re

import harness
import numpy as np
from crossing import Fifo, W, accumulating, kernel, loop, stream, verify, when


def lowered(source):
    return harness.compile_kernel(source, "--emit", "pto").passes().stdout


def ids(source):
    return {int(number) for number in re.findall(r"pto\.sync\.\w+ <\w+>, (\d+)", lowered(source))}


def test_eighty_launches_without_clearing_the_flags():
    """Each launch adds to its output, so a wrong number in any of them shows."""
    for depth, down in itertools.product((1, 2, 3, 8, 15), (True, False)):
        source = accumulating(stream(down, f"depth {depth}"))
        for n in [*range(0, 2 * depth + 2, 1 if depth < 15 else 5), 40]:
            verify(source, lambda x, n=n: 80 * x[:n] @ W, n, "--launches", 80, blocks=1 + n % 2)


def test_a_signal_that_one_launch_leaves_spoils_the_next():
    whole = lowered(stream(True, "depth 2"))
    undrained = re.sub(r"pto.sync.wait .*leave no signal behind.*", "", whole)
    harness.check(whole, "--as-written", "--launches", 2, n=9).passes()
    assert harness.check(undrained, "--as-written", n=9).kinds == {"flag"}
    again = harness.check(undrained, "--as-written", "--launches", 2, n=9)
    assert "error: race: in launch 2, pto.tstore" in again.stderr, again.stderr


def test_an_object_left_at_the_end_is_refused():
    fifo = Fifo("f", options="depth 3")
    held = fifo.keep(0).rsplit("objectfifo.release", 1)[0]
    for cube, vector, when_compiled, when_run in (
        (fifo.send(0), held, "so it ends holding 1", "still holds 1 object of @f"),
        (loop(3, fifo.send("i")), fifo.keep(0), "leaves 2 unconsumed", "@f has 2 objects left"),
    ):
        source = kernel(cube, vector, [fifo])
        harness.compile_kernel(source).fails(None, "@f", when_compiled)
        harness.check(source, "--unlowered", n=0).fails("flag", when_run)


def test_drains_precede_the_last_barrier():
    for function in lowered(stream(True, "depth 2 {batch = 2 : i32}")).split("func.func")[1:3]:
        assert re.findall(r"pto\.(?:sync|barrier).*", function)[-1].startswith("pto.barrier <PIPE_ALL>"), function


def test_batches():
    for depth, batch in ((1, 2), (4, 2), (3, 3), (8, 4)):
        for down in (True, False):
            source = stream(down, f"depth {depth} {{batch = {batch} : i32}}")
            assert re.search(rf"remui \S+, %c{batch} .*\n.*cmpi eq.*\n.*scf.if.*\n.*sync.set", lowered(source))
            for n in (0, 1, batch, batch + 1, depth + batch, 41):
                verify(source, lambda x, n=n: x[:n] @ W, n)
    harness.compile_kernel(stream(True, "depth 14 {batch = 4 : i32}")).fails(
        "flag", "@f needs 20 slots for depth 14 with batch = 4", "at most 15", at="objectfifo.create"
    )


def ahead(data, go, depth):
    """The consumer starts each round only when the producer is `depth` objects ahead."""
    sends = "".join(data.send(f"i * {depth + 1} + {k}") for k in range(depth))
    keeps = "".join(data.keep(f"i * {depth + 1} + {k}") for k in range(depth))
    last = f"i * {depth + 1} + {depth}"
    return loop("n", sends + go.send(last)), loop("n", go.keep(last) + keeps)


def test_a_batch_keeps_the_whole_depth():
    data, go = Fifo("data", options="depth 5 {batch = 3 : i32}"), Fifo("go", options="depth 1")
    verify(kernel(*ahead(data, go, 5), [data, go]), lambda x: x[:42] @ W, 7)


def round_trip(answer, options="", attribute=""):
    ask, reply = Fifo("ask", True, options), Fifo("reply", False, options)
    cube = loop("n", ask.send("i") + reply.keep("i")).removesuffix("\n") + attribute + "\n"
    return kernel(cube, loop("n", answer(ask, reply)), [ask, reply])


def test_a_reply_stands_for_the_free_signal():
    """And a later question for that of the reply."""
    for options, attribute in (("", ""), ("depth 1", ""), ("depth 8", ""), ("", " {objectfifo.lag = 0}")):
        source = round_trip(lambda ask, reply: ask.answer(reply), options, attribute)
        assert "a slot is free" not in lowered(source)
        for n in (0, 1, 2, 37):
            verify(source, lambda x, n=n: (x[:n] @ W + 1) @ W, n)


def test_a_reply_that_can_overtake_the_load_does_not():
    """The reply's tile was loaded earlier, so its store need not wait for the load of the question."""

    def answer(ask, reply):
        opening, release = reply.send("i + 64").rsplit("objectfifo.release", 1)
        return opening + ask.holding("Consume", lambda _: "objectfifo.release" + release)

    source = round_trip(answer, "depth 1")
    assert "ask: a slot is free" in lowered(source)
    verify(source, lambda x: x[64:84] @ W, 20)


def test_a_producer_that_does_not_wait_for_each_reply_keeps_its_free_signals():
    ask, reply = Fifo("ask", True, "depth 2"), Fifo("reply", False, "depth 8")
    cube = loop("n % 8", ask.send("i")) + loop("n % 8", reply.keep("i"))
    source = kernel(cube, loop("n % 8", ask.answer(reply)), [ask, reply])
    assert "ask: a slot is free" in lowered(source)
    verify(source, lambda x: (x[:7] @ W + 1) @ W, 7)


def in_order(fifos, order=None):
    count = len(fifos)

    def side(is_cube, sequence):
        uses = [(fifos[k].send if fifos[k].down == is_cube else fifos[k].keep)(f"i * {count} + {k}") for k in sequence]
        return loop("n", "".join(uses))

    return kernel(side(True, range(count)), side(False, order or range(count)), fifos)


def test_sixteen_fifos_in_a_fixed_order():
    for directions in ([True] * 16, [False] * 16, [True] * 8 + [False] * 8, [True, False] * 8):
        for options in ("", "depth 1", "depth 2", "depth 3", "depth 4", "depth 8"):
            fifos = [Fifo(f"f{k}", down, options) for k, down in enumerate(directions)]
            if options == "depth 8" and len(set(directions)) == 2:
                continue
            for n in (0, 1, 9):
                verify(in_order(fifos), lambda x, n=n: x[: 16 * n] @ W, n)


def test_sixteen_fifos_are_all_full_at_once():
    """The vector cores start only when the cube core has sent every object, and signal on ids 2 and 5 themselves."""
    fifos = [Fifo(f"f{k}", options="depth 4") for k in range(16)]
    sends, keeps = (
        loop(4, "".join(use(fifo, f"i * 64 + j * 16 + {k}") for k, fifo in enumerate(fifos)), "j")
        for use in (Fifo.send, Fifo.keep)
    )
    cube = loop("n", sends + "pto.sync.set <PIPE_FIX>, 2\npto.sync.wait <PIPE_FIX>, 5\n")
    vector = loop("n", "pto.sync.wait <PIPE_MTE2>, 2\npto.sync.set <PIPE_MTE3>, 5\n" + keeps)
    source = kernel(cube, vector, fifos)
    for options in ((), ("--emit", "pto"), ("--emit", "pto-cpp"), ("--emit", "ascendc"), ("--target", "a5")):
        verify(source, lambda x: x[:192] @ W, 3, "--launches", 2, *options)


def test_fifos_that_take_turns_need_only_their_share_of_the_slots():
    fifos = [Fifo(f"f{k}", options="depth 5") for k in range(9)]
    assert re.findall(r"pto.workspace = (\d+)", lowered(in_order(fifos))) == [str(5 * 1024)] * 9


def test_nine_fifos_are_full_and_held_at_once():
    """The barrier keeps the vector cores back until the cube core has sent the whole depth of each."""
    fifos = [Fifo(f"f{k}", options="depth 2") for k in range(9)]
    sends, keeps = (
        "".join(use(fifo, f"i * 18 + j * 9 + {k}") for k, fifo in enumerate(fifos)) for use in (Fifo.send, Fifo.keep)
    )
    keeps = re.sub(r"objectfifo.release.*\n", "", keeps) + "".join(re.findall(r"objectfifo.release.*\n", keeps))
    cube, vector = loop(2, sends, "j") + sync_all("mix"), sync_all("mix") + loop(2, keeps, "j")
    for n in (0, 1, 7):
        verify(kernel(loop("n", cube), loop("n", vector), fifos), lambda x, n=n: x[: 18 * n] @ W, n)


def test_sixteen_fifos_in_a_chain():
    for options in ("", "depth 1", "depth 4"):
        fifos = [Fifo(f"f{k}", k % 2 == 0, options) for k in range(16)]
        cube = (
            fifos[0].send("i") + "".join(fifos[k].answer(fifos[k + 1]) for k in range(1, 15, 2)) + fifos[15].keep("i")
        )
        vector = "".join(fifos[k].answer(fifos[k + 1]) for k in range(0, 16, 2))
        source = kernel(loop("n", cube), loop("n", vector), fifos)
        for n in (0, 1, 20):
            verify(source, lambda x, n=n: x[:n] @ np.linalg.matrix_power(W, 9) + 8, n)


def test_free_signals_stay_where_replies_would_keep_fifos_from_sharing():
    """The reply bounds each FIFO to 8 objects under way, and no two of those fit on one counter."""
    fifos, reply = [Fifo(f"f{k}", options="depth 2") for k in range(13)], Fifo("reply", down=False)

    def side(use, use_reply):
        uses = "".join(use(fifo, f"i * 13 + {k}") for k, fifo in enumerate(fifos))
        return loop(8, uses).rstrip() + " {objectfifo.lag = 0}\n" + use_reply(104)

    source = kernel(side(Fifo.send, reply.keep), side(Fifo.keep, reply.send), [reply, *fifos])
    for target in ("a3", "a5"):
        verify(source, lambda x: x[:105] @ W, 0, "--launches", 2, "--target", target)


def test_phases_share_an_id_while_one_core_is_still_in_the_first():
    fifos = [Fifo(f"f{k}", options="depth 3") for k in range(9)]
    cube = "".join(loop("n", fifo.send(f"{k} * n + i")) for k, fifo in enumerate(fifos))
    # The vector cores count their trips in another way, so only the FIFOs' balance says that the orders agree.
    vector = "".join(loop("2 * n", when("i % 2 == 1", fifo.keep(f"{k} * n + i // 2"))) for k, fifo in enumerate(fifos))
    for n in (0, 1, 2, 20):
        verify(kernel(cube, vector, fifos), lambda x, n=n: x[: 9 * n] @ W, n)


def test_nested_phases_with_equal_bounds():
    fifos = [Fifo(f"f{k}", options="depth 2") for k in range(8)]

    def side(use):
        return loop("n", "".join(loop("i", use(f, f"i * (i - 1) * 4 + {k} * i + j"), "j") for k, f in enumerate(fifos)))

    verify(kernel(side(Fifo.send), side(Fifo.keep), fifos), lambda x: x[:120] @ W, 6)


def test_sharing_keeps_each_depth():
    data, go = Fifo("data", options="depth 5"), Fifo("go", options="depth 1")
    others = [Fifo(f"f{k}", options="depth 2") for k in range(8)]
    cube, vector = ahead(data, go, 5)
    cube += "".join(fifo.send(f"42 + {k}") for k, fifo in enumerate(others))
    vector += "".join(fifo.keep(f"42 + {k}") for k, fifo in enumerate(others))
    verify(kernel(cube, vector, [data, go, *others]), lambda x: x[:50] @ W, 7)


def test_opposite_orders_are_refused():
    fifos = [Fifo(f"f{k}", options="depth 2") for k in range(9)]
    harness.compile_kernel(in_order(fifos, range(8, -1, -1))).fails(
        "flag", "need 18 flags, and 11 are available", *(f"@f{k} needs 2" for k in range(9))
    )


def test_no_stated_depth_is_cut_to_share_a_counter():
    fifos = [Fifo(f"f{k}", options="depth 7") for k in range(24)]
    harness.compile_kernel(in_order(fifos)).fails("flag", "11 are available", "at most 15", "@f0, @f1 share 2")


def test_hand_picked_ids_are_left_alone():
    fifo = Fifo("f")
    cube = loop("n", fifo.send("i")) + "pto.sync.set <PIPE_FIX>, 0\npto.sync.wait <PIPE_FIX>, 2\n"
    vector = "pto.sync.set <PIPE_MTE3>, 2\n" + loop("n", fifo.keep("i")) + "pto.sync.wait <PIPE_MTE2>, 0\n"
    source = kernel(cube, vector, [fifo])
    assert ids(source) == {0, 1, 2, 3}
    verify(source, lambda x: x[:9] @ W, 9)
    greedy = "".join(f"pto.sync.set <PIPE_FIX>, {number}\n" for number in range(10))
    harness.compile_kernel(kernel(greedy + cube, vector, [fifo])).fails(
        "flag", "need 2 flags, and 1 are available", "@f needs 2", "this pto.sync.set has id 9"
    )


def sync_all(cores):
    return f"pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<{cores}>\n"


def exchange(barrier, on_cube=None):
    """After the barrier, each block's vector cores read what the next block's have written through a FIFO."""
    fifo = Fifo("f")
    neighbour = """%next = arith.addi %block, %c1 : index
%other = arith.remui %next, %blocks : index
%first = arith.muli %other, %c4096 : index
%theirs = pto.partition_view %out_gm, offsets = [%first, %c0], sizes = [%c8, %c16] : !tensor -> !gm_half
%seen = pto.alloc_tile : !half
pto.tload ins(%theirs : !gm_half) outs(%seen : !half)
"""
    cube = loop("n", fifo.send("i")) + (barrier if on_cube is None else on_cube)
    return kernel(cube, loop("n", fifo.keep("i")) + barrier + neighbour, [fifo])


def test_the_all_core_barrier_beside_a_fifo():
    for source in (exchange(sync_all("mix")), exchange(sync_all("aiv_only"), "")):
        for form in ((), ("--emit", "pto"), ("--emit", "pto-cpp"), ("--unlowered",)):
            verify(source, lambda x: x[:6] @ W, 6, *form, blocks=3)
    harness.check(exchange(""), "--blocks", 3, n=6).fails("race")
    harness.check(exchange("", sync_all("aic_only")), "--blocks", 3, n=6).fails("race")
    harness.check(exchange(sync_all("mix"), ""), "--blocks", 3, "--unlowered", n=6).fails("deadlock")
    harness.compile_kernel(exchange(sync_all("mix") + "pto.sync.set <PIPE_MTE2>, 12\n")).fails(
        "flag", "cross-core id 12 has two users", "this pto.syncall", at="pto.sync.set"
    )


harness.run_tests(globals())
