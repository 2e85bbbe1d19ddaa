# RUN: python %s
"""Automatic sync leaves the pipes free to overlap."""

import re

import harness
from kit import Kernel, X, acquire, alloc, load, loop, op, release, section, send, store, when


def _stall_per_trip(kernel):
    """How much a trip takes beyond the work of the busiest pipe, once the pipes are full."""
    few, many = kernel.time(12), kernel.time(24)
    return (many["cycles"] - few["cycles"]) / (many["busiest_pipe_cycles"] - few["busiest_pipe_cycles"])


def _has_barrier_in_loop(kernel):
    return any(len(indent) > 6 for indent in re.findall(r"( *)pto\.barrier <PIPE_ALL>", kernel.lower()))


def test_two_inputs_fetched_two_ahead():
    def fetch(name, tile):
        return [send("a", f"a{name}", load(f"a{name}", tile)), send("b", f"b{name}", load(f"b{name}", f"{tile} + 20"))]

    def add(name, tile):
        a, b = f"x{name}", f"y{name}"
        held = [acquire("a", "Consume", a), acquire("b", "Consume", b), op("tadd", a, a, b), release("b", "Consume")]
        return [held, store(a, tile), release("a", "Consume")]

    body = loop("i", "n", fetch("next", "i + 2"), add("now", "i"))
    fifos = [f"@{name} vector -> vector depth 3 : !vec" for name in "ab"]
    kernel = Kernel(section("vector", fetch(0, 0), fetch(1, 1), body, add(0, "n"), add(1, "n + 1")), fifos=fifos)
    for n in (0, 1, 7):
        kernel.compute(X[: n + 2] + X[20 : n + 22], n)
    assert not _has_barrier_in_loop(kernel)
    assert _stall_per_trip(kernel) < 1.2


def test_arms_with_the_same_pipes_share_their_events():
    def arm(name):
        return [load("a", "i"), op(name, "b", "a", "a"), store("b", "i")]

    choice = when("i % 3 == 0", arm("tadd"), otherwise=arm("tmul"))
    kernel = Kernel(section("vector", alloc("a", "b"), loop("i", "n", choice)))
    kernel.compute([X[i] * (2 if i % 3 == 0 else X[i]) for i in range(7)], 7)
    assert len(re.findall(r"wait_flag\w*\[<PIPE_MTE2>, <PIPE_V>", kernel.lower())) == 2


def test_short_loops_of_placed_tiles_are_unrolled():
    def kernel(trips, placed=True):
        addresses = [f"%at_{name} = arith.constant {at} : i64" for name, at in (("a", 0), ("sum", 1024))]
        tiles = [f"%{name} = pto.alloc_tile addr = %at_{name} : !vec" for name in ("a", "sum")]
        step = when("j == 0", op("tmov", "sum", "a"), otherwise=op("tadd", "sum", "sum", "a"))
        inner = loop("j", trips, load("a", f"i * {trips} + j"), step)
        declared = [addresses, tiles] if placed else alloc("a", "sum")
        return Kernel(section("vector", declared, loop("i", "n", inner, store("sum", "i"))))

    for trips, placed, loops in ((2, True, 1), (1, True, 1), (3, True, 2), (2, False, 2)):
        kernel(trips, placed).compute(X[: 5 * trips].reshape(5, trips, 16, 16).sum(axis=1), 5)
        lowered = kernel(trips, placed).lower()
        assert (lowered.count("scf.for"), lowered.count("scf.if")) == (loops, loops - 1)
        assert ("unrolled" in kernel(trips, placed).remarks()) == (loops == 1)


def _ping_pong(pick):
    steps = [lambda name: load(name, "i"), lambda name: op("tadd", name, name, name), lambda name: store(name, "i")]
    return Kernel(section("vector", alloc("even", "odd"), loop("i", "n", pick(steps))))


def test_buffer_picked_in_several_branches():
    def apart(steps):
        return [[when("i % 2 == 0", step("even")), when("i % 2 == 1", step("odd"))] for step in steps]

    def selected(steps):
        parity = "%parity = arith.andi %i, %c1 : index", "%first = arith.cmpi eq, %parity, %c0 : index"
        return [*parity, "%tile = arith.select %first, %even, %odd : !vec", [step("tile") for step in steps]]

    def single(steps):
        return [
            "%yes = arith.cmpi sge, %n, %c0 : index",
            "%tile = arith.select %yes, %even, %odd : !vec",
            [step("tile") for step in steps],
        ]

    serial = _stall_per_trip(_ping_pong(single))
    for pick in (apart, selected):
        kernel = _ping_pong(pick)
        for n in (0, 1, 6, 7):
            kernel.compute(2 * X[:n], n)
        assert _stall_per_trip(kernel) < 0.7 * serial


def test_parity_starts_again_in_each_run():
    pick = ["%parity = arith.andi %j, %c1 : index", "%first = arith.cmpi eq, %parity, %c0 : index"]
    body = [
        pick,
        "%tile = arith.select %first, %even, %odd : !vec",
        load("tile", "i * n + j"),
        store("tile", "i * n + j"),
    ]
    kernel = Kernel(section("vector", alloc("even", "odd"), loop("i", 3, loop("j", "n", body))))
    for n in (1, 2, 3):
        kernel.compute(X[: 3 * n], n)


def test_nine_loads_are_live_at_once():
    names = [f"t{index}" for index in range(9)]
    loads = [load(name, f"i * 9 + {index}") for index, name in enumerate(names)]
    sums = [op("tadd", "t0", "t0", name) for name in names[1:]]
    kernel = Kernel(section("vector", alloc(*names), loop("i", "n", loads, sums, store("t0", "i"))))
    kernel.compute(X[:45].reshape(5, 9, 16, 16).sum(axis=1), 5)
    assert not _has_barrier_in_loop(kernel)


def test_barrier_comes_with_a_remark():
    events = [f"pto.{verb}_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID{n}>]" for n in range(6) for verb in ("set", "wait")]
    body = [load("a", "i"), op("tneg", "a", "a"), store("a", "i")]
    kernel = Kernel(section("vector", alloc("a"), events, loop("i", "n", body)))
    kernel.compute(-X[:3], 3)
    remark = re.search(r":(\d+):\d+: remark: .*from MTE2 to V for %a", kernel.call("sluice", "compile").stderr)
    assert "tneg" in kernel.text.splitlines()[int(remark[1]) - 1]


harness.run_tests(globals())
