# RUN: python %s
"""FIFOs with transport = "pipe"."""

import re

import harness
from crossing import PIPE, Fifo, W, accumulating, as_pipes, kernel, loop, stream, transfer, verify, when
from every_example import assert_close
from reference import EXAMPLES


def test_every_depth_has_a_safe_slot_count():
    for depth, slots in enumerate((3, 3, 3, 6, 8, 10, 12, 14), 1):
        for down in (True, False):
            source = stream(down, f"depth {depth} {PIPE}")
            lowered = harness.compile_kernel(source, "--emit", "pto").passes().stdout
            assert re.findall(r"slot_num = (\d+)", lowered) == [str(slots)] * 2 and "pto.sync." not in lowered
            # ptoas reads a pipe of views only in the generic form, and its entries need their strides.
            assert lowered.count('"pto.initialize_l2g2l_pipe"') == lowered.count("strides = array<i64: 16, 1>") == 2
            for n in (0, 1, slots - 1, slots, slots + 1, 2 * slots + 1, 40):
                verify(source, lambda x, n=n: x[:n] @ W, n)


def test_eighty_launches_without_clearing_the_flags():
    for depth in (1, 2, 3, 8):
        source = accumulating(stream(depth % 2 == 0, f"depth {depth} {PIPE}"))
        for n in [*range(2 * depth + 2), 40]:
            verify(source, lambda x, n=n: 80 * x[:n] @ W, n, "--launches", 80, blocks=1)
    verify(source, lambda x: 80 * x[:9] @ W, 9, "--launches", 80, "--emit", "pto-cpp")


def test_the_producer_can_be_the_whole_depth_ahead():
    """Over the rounds, the burst meets every phase of the credits."""
    for depth in range(1, 9):
        data, go = Fifo("data", options=f"depth {depth} {PIPE}"), Fifo("go", options="depth 1")
        each = depth + 2
        cube = "".join(data.send(f"i * {each} + {k}") for k in range(depth)) + go.send(f"i * {each} + {depth}")
        vector = go.keep(f"i * {each} + {depth}") + "".join(data.keep(f"i * {each} + {k}") for k in range(depth))
        extra = f"i * {each} + {depth + 1}"
        source = kernel(loop("n", cube + data.send(extra)), loop("n", vector + data.keep(extra)), [data, go])
        verify(source, lambda x, each=each: x[: 15 * each] @ W, 15)


def test_a_view_end_may_hold_one_view_for_as_long_as_it_likes():
    fifo = Fifo("f", options=PIPE)
    fifo.declaration = fifo.declaration.replace("!half", "!gm_half")
    acquire, release = "%v = objectfifo.acquire @f (Consume, 1) : !gm_half\n", "objectfifo.release @f (Consume, 1)\n"
    take = acquire + "%t = pto.alloc_tile : !half\n"
    take += "pto.tload ins(%v : !gm_half) outs(%t : !half)\n" + transfer("out", "i", "%t", "!half")
    vector = loop("2 * n", take + when("i % 2 == 1", release))
    source = kernel(loop("n", fifo.send("i")), vector, [fifo])
    for form in ((), ("--emit", "pto-cpp")):
        verify(source, lambda x: x[:9].repeat(2, axis=0) @ W, 9, *form)
    # Only the stages of a pipelined loop can part a wait from its post, and this branch is none.
    cube = loop("n", when("i % 2 == 0", fifo.send("i"))) + fifo.send(0)
    vector = loop("n", when("i % 2 == 0", take + release)) + loop(2, take) + release
    verify(kernel(cube, vector, [fifo]), lambda x: [x[0] @ W, x[0] @ W, x[2] @ W], 3)
    both = "%v, %u = objectfifo.acquire @f (Consume, 2) : !gm_half, !gm_half\nobjectfifo.release @f (Consume, 2)\n"
    harness.compile_kernel(kernel(loop(2, fifo.send("i")), both, [fifo])).fails(None, "several of its views at once")


def test_examples_give_the_same_bits_on_both_transports():
    for name in ("matmul_bias_relu", "attention", "window_sum"):
        example = EXAMPLES[name]
        source = example.path.read_text()
        piped, count = as_pipes(source)
        assert count
        blocks, sizes = example.launches[1]
        case = example.make_case(0, **sizes)
        arguments = {"save": list(case.expected), **case.inputs, **case.scalars}
        flags = harness.run(source, "--blocks", blocks, **arguments).passes()
        assert harness.compile_kernel(piped).passes().stdout.count(" = TPipe<") == 2 * count
        for form in ((), ("--emit", "pto"), ("--emit", "pto-cpp")):
            pipes = harness.run(piped, "--blocks", blocks, *form, **arguments).passes()
            for output in case.expected:
                assert pipes[output].tobytes() == flags[output].tobytes(), f"{name} {form}"


def test_every_example_is_right_or_refused():
    right = 0
    for example in EXAMPLES.values():
        piped, count = as_pipes(example.path.read_text())
        if not count:
            continue
        blocks, sizes = example.launches[0]
        case = example.make_case(0, **sizes)
        result = harness.run(piped, "--blocks", blocks, save=list(case.expected), **case.inputs, **case.scalars)
        if result.status:
            result.fails(None, 'cannot have transport = "pipe"')
            continue
        assert_close(result.passes(), case, example.path.name)
        right += 1
    assert right >= 5


def test_refusals_give_their_reason():
    def refused(source, *phrases):
        harness.compile_kernel(source).fails(None, 'cannot have transport = "pipe"', *phrases, at="objectfifo.create")

    refused(stream(True, f"depth 9 {PIPE}"), "it needs depth 9", "only for depth 8")
    refused(stream(True, '{transport = "pipe", batch = 2 : i32}'), "its own batch")
    fifos = [Fifo(f"f{k}", options=PIPE) for k in range(6)]
    cube, vector = ("".join(use(fifo, k) for k, fifo in enumerate(fifos)) for use in (Fifo.send, Fifo.keep))
    refused(kernel(cube, vector, fifos), "@f5", "1 of the 11 are left", "%f4 has ids 8 to 9")


harness.run_tests(globals())
