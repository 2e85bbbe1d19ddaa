# RUN: python %s
"""Fills, drains and links, lowered and unlowered, against numpy."""

import itertools

import dataflow as d
import harness
import numpy as np
from numpy.testing import assert_array_equal
from reference import EXAMPLES

T, OPEN = d.tile("vec", "8x16"), d.tile("vec", "8x16", "valid=?x?")


def run(fifos, arguments, *body, blocks=1):
    return harness.run_both(d.kernel(fifos, arguments, *body), "--blocks", blocks, save=["out"], **arguments)["out"]


def double(type=T, valid=None):
    return (
        d.take("in", "a", type, valid=valid)
        + d.make("out", "b", type, valid=valid)
        + d.op("tadd", "b", type, "a", "a")
        + d.free("in")
        + d.send("out")
    )


def pair(type=T, into="", out=""):
    return [f"@in gm -> vector {into} : {type}", f"@out vector -> gm {out} : {type}"]


def test_every_count_and_depth():
    for depth, n in itertools.product(["", "depth 1", "depth 3"], [0, 1, 7]):
        x = d.numbers(64, 16)
        ends = d.fill("in", "n", "x", "o * 8", 0, 8, 16) + d.drain("out", "n", "out", "o * 8", 0, 8, 16)
        out = run(pair(T, depth, depth), {"x": x, "out": d.blank(64, 16), "n": n}, ends, d.loop("n", double()))
        assert_array_equal(out, np.vstack([2 * x[: 8 * n], d.blank(64 - 8 * n, 16)]))


def test_ends_may_stand_anywhere_that_serves_their_accesses():
    x = d.numbers(48, 16)

    def ends(count, first):
        return d.fill("in", count, "x", f"({first} + o) * 8", 0, 8, 16) + d.drain(
            "out", count, "out", f"({first} + o) * 8", 0, 8, 16
        )

    for body in [
        d.loop(6, double()) + ends(6, 0),
        d.vector(ends(6, 0), d.loop(6, double())),
        ends(6, 0) + d.vector(d.loop(2, d.loop(3, double()), index="j")),
        d.loop(2, ends(3, "j * 3"), d.loop(3, double()), index="j"),
        'cf.assert `n >= 0 and n <= 6`, "n is from 0 to 6"\n'
        + ends("n", 0)
        + ends(0, 0)
        + ends("6 - n", "n")
        + d.loop(6, double()),
        ends(1, 0) + d.loop(1, double()) + d.loop(5, ends(1, "i + 1"), double()),
    ]:
        assert_array_equal(run(pair(), {"x": x, "out": d.blank(48, 16), "n": 2}, body), 2 * x)


def test_ends_in_loops_and_branches_serve_the_accesses_after_them():
    x, y = d.numbers(128, 16), d.numbers(128, 16, seed=1)

    def fill(count, first, tensor="x", rows=8):
        return d.fill("in", count, tensor, f"({first} + o) * 8", 0, rows, 16)

    def either(condition, first, second):
        return d.when(condition, first).removesuffix("\n") + f" else {{\n{second}}}\n"

    def nest(*body):
        return d.loop("n", d.loop(2, *body, index="k"), index="j")

    # Each case has the fills, the count of their objects, and those objects as tiles of x and y.
    for fills, count, tiles in [
        (either("n > 1", fill(2, 3), fill(2, 5, "y")), 2, lambda x, y, n: x[3:5] if n > 1 else y[5:7]),
        (
            fill(1, 0) + d.when("n > 1", fill("n", 4)),
            "1 + n * min(n // 2, 1)",
            lambda x, y, n: [x[0], *x[4 : 4 + n * (n > 1)]],
        ),
        (nest(fill(2, "j + k * 5")), "n * 4", lambda x, y, n: [x[j + k] for j in range(n) for k in (0, 1, 5, 6)]),
        (
            d.loop("n", fill(1, "j", "y", "min(n + 8, 8)"), fill(2, "j * 2", "x", "min(n + 9, 8)"), index="j"),
            "n * 3",
            lambda x, y, n: [tile for j in range(n) for tile in (y[j], x[2 * j], x[2 * j + 1])],
        ),
        (
            d.loop("n", fill("j", "j * 3"), index="j"),
            "n * (n - 1) // 2",
            lambda x, y, n: [x[3 * j + o] for j in range(n) for o in range(j)],
        ),
        (nest(d.when("k == j % 2", fill(1, "j * 2 + k"))), "n", lambda x, y, n: [x[j * 2 + j % 2] for j in range(n)]),
    ]:
        drains = d.loop(count, d.drain("out", 1, "out", "j * 8", 0, 8, 16), index="j")
        for n in (0, 1, 4):
            arguments = {"x": x, "y": y, "out": d.blank(128, 16), "n": n}
            wanted = 2 * np.reshape(tiles(x.reshape(-1, 8, 16), y.reshape(-1, 8, 16), n), (-1, 16))
            out = run(pair(), arguments, fills, drains, d.vector(d.loop(count, double())))
            assert_array_equal(out, np.vstack([wanted, d.blank(128 - len(wanted), 16)]))


def test_a_loop_without_trips_does_not_compute_its_counts():
    x, place = d.numbers(32, 16), ("(j * (4 // n) + o) * 8", 0, 8, 16)
    ends = d.loop("n", d.fill("in", "4 // n", "x", *place), d.drain("out", "4 // n", "out", *place), index="j")
    for n in (0, 2):
        out = run(
            pair(), {"x": x, "out": d.blank(32, 16), "n": n}, ends, d.loop("n", d.loop("4 // n", double()), index="j")
        )
        assert_array_equal(out, 2 * x if n else d.blank(32, 16))


def test_each_trip_fills_for_the_next():
    x = d.numbers(32, 16)
    ends = d.fill("in", 1, "x", 0, 0, 8, 16) + d.drain("out", 4, "out", "o * 8", 0, 8, 16)
    following = d.when("i < 3", d.fill("in", 1, "x", "(i + 1) * 8", 0, 8, 16))
    assert_array_equal(run(pair(), {"x": x, "out": d.blank(32, 16)}, ends, d.loop(4, double(), following)), 2 * x)


def test_objects_take_their_extents_from_each_of_several_drains():
    x, wanted = d.numbers(32, 16), d.blank(32, 16)
    phases = []
    for top, rows in ((0, 3), (16, "min(n, 8)")):
        place = (f"o * 8 + {top}", 0, rows, 16)
        phases += [d.fill("in", 2, "x", *place), d.drain("out", 2, "out", *place), d.loop(2, double(OPEN))]
    for top, rows in ((0, 3), (8, 3), (16, 5), (24, 5)):
        wanted[top : top + rows] = 2 * x[top : top + rows]
    assert_array_equal(run(pair(OPEN), {"x": x, "out": d.blank(32, 16), "n": 5}, *phases), wanted)


def test_a_fill_reads_at_the_acquire_what_a_drain_has_written():
    out = np.vstack([d.numbers(8, 16), d.blank(40, 16)])
    ends = d.fill("in", 5, "out", "o * 8", 0, 8, 16) + d.drain("out", 5, "out", "o * 8 + 8", 0, 8, 16)
    assert_array_equal(
        run(pair(), {"out": out}, ends, d.loop(5, double())), np.vstack([out[:8] * 2**i for i in range(6)])
    )


def test_split_and_unsplit_ends():
    x = d.numbers(32, 32)
    for split, rows, cols in [("split rows", 16, 16), ("split cols", 8, 32)]:
        place = (f"o % {32 // rows} * {rows}", f"o // {32 // rows} * {cols}", rows, cols)
        ends = d.fill("in", 4, "x", *place) + d.drain("out", 4, "out", *place)
        assert_array_equal(
            run(pair(T, split, split), {"x": x, "out": d.blank(32, 32)}, ends, d.loop(4, double())), 2 * x
        )
    # Only core 0's object is written, unless each core has views of its own.
    for row, written in [("0", 8), ("subblock * 8", 16)]:
        ends = d.fill("in", 1, "x", "subblock * 8", 0, 8, 16) + d.drain("out", 1, "out", row, 0, 8, 16)
        out = run(pair(), {"x": x, "out": d.blank(16, 16)}, ends, double())
        assert_array_equal(out, np.vstack([2 * x[:written, :16], d.blank(16 - written, 16)]))


def test_what_makes_a_drain_each_core_s_own():
    x, tensor = d.numbers(16, 16), "!pto.tensor_view<?x?xf32>"
    arguments = {"x": x, "rows": np.repeat(np.float32([0, 8]), 128).reshape(16, 16), "out": d.blank(16, 16)}

    def check(fifos, *body, functions=""):
        out = harness.run_both(d.kernel(fifos, arguments, *body) + functions, save=["out"], **arguments)["out"]
        assert_array_equal(out, 2 * x)

    def store(row):
        return d.drain("out", 1, "out", row, 0, 8, 16) + double()

    halves = d.fill("in", 1, "x", 0, 0, 16, 16)
    # A branch around the call, or a loop that only one core enters.
    calls = [d.when(f"subblock == {k}", f"func.call @half{k}(%out_gm) : ({tensor}) -> ()\n") for k in (0, 1)]
    functions = "".join(d.function(f"private @half{k}(%out_gm: {tensor})", store(8 * k)) for k in (0, 1))
    check(pair(into="split rows"), halves, *calls, functions=functions)
    check(pair(into="split rows"), halves, d.loop("1 - subblock", store(0)), d.loop("subblock", store(8)))
    # A row number from the core's half of a tile.
    read = d.fill("rows", 1, "rows", 0, 0, 16, 16) + d.take("rows", "t", T)
    read += f"%f = pto.tgetval ins(%t, %c0 : {T}, index) outs : f32\n" + d.free("rows")
    read += "%whole = arith.fptosi %f : f32 to i32\n%row = arith.index_cast %whole : i32 to index\n"
    check([*pair(into="split rows"), f"@rows gm -> vector split rows : {T}"], halves, read, store("row"))
    # Here both cores would write the same views, which is a race.
    trip = d.fill("in", 1, "x", "i * 8", 0, 8, 16) + store("i * 8")
    carries = "scf.for %i = %c0 to %c2 step %c1 iter_args(%k = %subblock) -> index {\n"
    check(pair(), carries, trip, "scf.yield %k : index\n}\n")
    check(pair(), "%num = pto.get_subblock_num\n%cores = arith.index_cast %num : i64 to index\n", d.loop("cores", trip))


def test_ragged_by_view_or_by_acquire():
    for (rows, cols), split, type in itertools.product([(21, 13), (32, 16), (3, 1)], ["", "split rows"], [T, OPEN]):
        x, height = d.numbers(rows, cols), 16 if split else 8
        count, left = f"ceildiv(m, {height})", f"m - o * {height}"
        arguments = {"x": x, "out": d.blank(rows + 1, cols + 1), "m": rows, "n": cols}
        expected = np.pad(2 * x, (0, 1), constant_values=np.nan)
        for sizes, valid in [((f"min({left}, {height})", "n"), None), ((height, 16), (f"m - i * {height}", "n"))]:
            ends = d.fill("in", count, "x", f"o * {height}", 0, *sizes)
            ends += d.drain("out", count, "out", f"o * {height}", 0, *sizes)
            assert_array_equal(
                run(pair(type, split, split), arguments, ends, d.loop(count, double(type, valid))), expected
            )


def test_padding():
    x = d.numbers(5, 11)
    for pad, value in [(1, 0), (2, np.inf), (3, -np.inf)]:
        type = d.tile("vec", "8x16", f"pad={pad}")
        ends = d.fill("in", 3, "x", 0, 0, "o * 2", 11) + d.drain("out", 3, "out", "o * 8", 0, 8, 16)
        out = run(pair(type), {"x": x, "out": d.blank(24, 16)}, ends, d.loop(3, double(type)))
        expected = [np.pad(2 * x[:rows], ((0, 8 - rows), (0, 5)), constant_values=value) for rows in (0, 2, 4)]
        assert_array_equal(out, np.vstack(expected))


def test_a_link_leaves_the_padding_of_its_pieces():
    x, type = d.numbers(8, 32), d.tile("vec", "8x16", "pad=3")
    for pieces, cols in itertools.product((1, 2), (5, 8, "n")):
        fifos = [f"@big gm -> vector : {d.tile('vec', f'8x{16 * pieces}')}", f"@in vector -> vector : {type}"]
        fifos += [pair(type)[1], "link @big -> @in"]
        ends = d.fill("big", 1, "x", 0, 0, 8, 16 * pieces) + d.drain("out", pieces, "out", 0, "o * 16", 8, 16)
        body = double(type).replace(d.take("in", "a", type), d.take("in", "a", type, valid=(3, cols)))
        out = run(fifos, {"x": x, "out": d.blank(8, 16 * pieces), "n": 13}, ends, d.loop(pieces, body))
        row, col = np.indices(out.shape)
        is_valid = (row < 3) & (col % 16 < (13 if cols == "n" else cols))
        assert_array_equal(out, np.where(is_valid, 2 * x[:, : 16 * pieces], -np.inf))


def test_padding_and_initial_objects_of_bytes_are_in_every_form():
    x, type, gm = d.numbers(5, 11, np.int8), d.tile("vec", "8x32", "pad=3", element="i8"), d.view("8x32", "i8")
    mat, left, right = (
        d.tile(*each, element="i8") for each in [("mat", "32x32", "pad=1"), ("left", "32x32"), ("right", "32x32")]
    )
    acc = d.tile("acc", "32x32", element="i32")

    def keep(fifo, row):
        store = d.window(f"{fifo}_to", "out", row, 0, 8, 32, "i8") + d.op("tstore", f"{fifo}_to", gm, (fifo, type))
        return d.take(fifo, fifo, type) + store + d.free(fifo)

    square = (
        f"%l = pto.alloc_tile : {left}\n%r = pto.alloc_tile : {right}\n" + d.take("m", "m", mat) + d.make("p", "p", acc)
    )
    square += d.op("tmov", "l", left, ("m", mat)) + d.op("tmov", "r", right, ("m", mat))
    square += d.op("tmatmul", "p", acc, ("l", left), ("r", right)) + d.free("m") + d.send("p")
    arguments = {"x": x, "out": np.zeros((32, 32), np.int8), "product": np.ones((32, 32), np.int32)}
    text = d.kernel(
        [
            f"@a gm -> vector : {type}",
            f"@b vector -> vector {{initial = [-3]}} : {type}",
            f"@m gm -> cube : {mat}",
            f"@p cube -> gm : {acc}",
        ],
        arguments,
        *(d.fill(fifo, 1, "x", 0, 0, 5, 11, element="i8") for fifo in "am"),
        d.drain("p", 1, "product", 0, 0, 32, 32, element="i32"),
        d.cube(square) + d.vector(keep("a", "subblock * 16"), keep("b", "subblock * 16 + 8")),
    )
    padded = np.pad(x, ((0, 27), (0, 21))).astype(np.int32)
    for form in ("pto", "pto-cpp", "ascendc"):
        result = harness.run(text, "--emit", form, save=["out", "product"], **arguments).passes()
        assert_array_equal(result["out"][:8], np.pad(x, ((0, 3), (0, 21)), constant_values=-128))
        assert_array_equal(result["out"][8:16], -3)
        assert_array_equal(result["product"], padded @ padded)


def test_a_window_keeps_the_extents_of_each_object():
    x = d.numbers(40, 16)
    ends = d.fill("in", 5, "x", "o * 8", 0, "8 - o", 16) + d.drain("out", 4, "out", "o * 8", 0, "7 - o", 16)
    body = d.take("in", "a b", OPEN) + d.make("out", "c", OPEN) + d.op("tadd", "c", OPEN, "b", "b")
    out = run(
        pair(OPEN), {"x": x, "out": d.blank(32, 16)}, ends, d.loop(4, body, d.free("in"), d.send("out")), d.free("in")
    )
    expected = 2 * x[8:]
    for i in range(4):
        expected[8 * i + 7 - i : 8 * i + 8] = np.nan
    assert_array_equal(out, expected)


def test_repeats_at_every_step_of_a_chain():
    x = d.numbers(32, 32)
    for large, small, stored, order in [(1, 1, 1, ""), (2, 1, 1, "by cols"), (1, 3, 1, ""), (2, 2, 2, "by cols")]:
        fifos = [
            f"@big gm -> vector {{repeat = {large}}} : {d.tile('vec', '16x32')}",
            f"@in vector -> vector {{repeat = {small}}} : {T}",
            f"@out vector -> gm {{repeat = {stored}}} : {T}",
            f"link @big -> @in {order}",
        ]
        corners = [(0, 0), (8, 0), (0, 16), (8, 16)] if order else [(0, 0), (0, 16), (8, 0), (8, 16)]
        pieces = [x[top + r : top + r + 8, c : c + 16] for top in (0, 16) for _ in range(large) for r, c in corners]
        expected = 2 * np.vstack([piece for piece in pieces for _ in range(small * stored)])
        count = len(pieces) * small
        ends = d.fill("big", 2, "x", "o * 16", 0, 16, 32) + d.drain("out", count * stored, "out", "o * 8", 0, 8, 16)
        assert_array_equal(
            run(fifos, {"x": x, "out": d.blank(*expected.shape)}, ends, d.loop(count, double())), expected
        )


def test_links_in_a_chain():
    x = d.numbers(32, 32)
    fifos = [
        f"@big gm -> vector : {d.tile('vec', '32x32', 'valid=?x?')}",
        f"@middle vector -> vector : {d.tile('vec', '32x16', 'valid=?x?')}",
        f"@in vector -> vector : {OPEN}",
        f"@out vector -> gm : {OPEN}",
        "link @middle -> @in",
        "link @big -> @middle",
    ]
    place = ("o % 4 * 8", "o // 4 * 16", "max(min(m - o % 4 * 8, 8), 0)", "min(n - o // 4 * 16, 16)")
    ends = d.fill("big", 1, "x", 0, 0, "m", "n") + d.drain("out", 8, "out", *place)
    out = run(fifos, {"x": x, "out": d.blank(32, 32), "m": 19, "n": 21}, ends, d.loop(8, double(OPEN)))
    assert_array_equal(out, np.pad(2 * x[:19, :21], ((0, 13), (0, 11)), constant_values=np.nan))


def test_an_object_of_many_pieces_is_loaded_early():
    """But not from a tensor that the kernel writes: here each strip of `out` may be a copy of the one before."""
    for source, count, loads in [("x", 0, 3), ("x", 1, 3), ("x", 3, 3), ("out", 3, 2)]:
        fifos = [
            f"@strips gm -> cube : {d.tile('mat', '16x128')}",
            f"@pieces cube -> cube : {d.LEFT}",
            f"@out cube -> gm : {d.ACC}",
            "link @strips -> @pieces",
        ]
        ends = d.fill("strips", "n", source, "o * 16", 0, 16, 128)
        ends += d.drain("out", "n * 8", "out", "o // 8 * 16 + 16", "o % 8 * 16", 16, 16)
        product = d.op("tmatmul", "c", d.ACC, ("a", d.LEFT), ("identity", d.RIGHT))
        trip = d.take("pieces", "a", d.LEFT) + d.make("out", "c", d.ACC) + product + d.free("pieces") + d.send("out")
        arguments = {"x": d.numbers(64, 128), "eye": d.EYE, "out": d.numbers(64, 128, seed=1), "n": count}
        body = ends + d.cube(d.LOAD_EYE, d.loop("n * 8", trip))
        expected = arguments["out"].copy()
        expected[16 : 16 + 16 * count] = (
            arguments["x"][: 16 * count] if source == "x" else np.tile(expected[:16], (3, 1))
        )
        assert_array_equal(run(fifos, arguments, body), expected)
        compiled = harness.compile_kernel(d.kernel(fifos, arguments, body)).passes()
        assert compiled.stdout.count("TLOAD(") == loads
        assert ("@strips loads each object one object early" in compiled.stderr) == (source == "x")


def test_a_copy_needs_no_code():
    x = d.numbers(30, 32)
    for split, large, height in [("", "8x16", 8), ("", "8x32", 8), ("split rows", "8x32", 16)]:
        fifos = [
            f"@in gm -> vector {split} : {d.tile('vec', large, 'valid=?x?')}",
            f"@out vector -> gm {split} : {OPEN}",
        ]
        width, strips = int(large[2:]), 32 // height

        def place(width, height=height):
            row = f"o // {32 // width} * {height}"
            return row, f"o % {32 // width} * {width}", f"min(30 - {row}, {height})", width

        ends = d.drain("out", 2 * strips, "out", *place(16)) + d.fill("in", 32 // width * strips, "x", *place(width))
        assert_array_equal(run([*fifos, "link @in -> @out"], {"x": x, "out": d.blank(30, 32)}, ends), x)


def test_a_product_with_a_transposed_operand_and_a_narrowed_result():
    a, b = d.numbers(16, 64), d.numbers(16, 64, seed=1)
    transposed = "!pto.tile_buf<mat, 64x16xf32, blayout=row_major, slayout=col_major>"
    fifos = [
        f"@a gm -> cube : {d.view('16x64')} -> {d.tile('mat', '16x64')}",
        f"@b gm -> cube : {transposed}",
        f"@left cube -> cube : {d.MAT} -> {d.LEFT}",
        f"@right cube -> cube depth 2 : {transposed} -> {d.RIGHT}",
        f"@out cube -> gm : {d.ACC} -> {d.view('16x16', 'f16')}",
        "link @a -> @left",
        "link @b -> @right",
    ]

    def step(name, *start):
        operands = (*start, (f"l{len(start)}", d.LEFT), (f"r{len(start)}", d.RIGHT))
        takes = d.take("left", operands[-2][0], d.LEFT) + d.take("right", operands[-1][0], d.RIGHT)
        return takes + d.op(name, "sum", d.ACC, *operands) + d.free("left") + d.free("right")

    out = run(
        fifos,
        {"a": a, "b": b, "out": d.blank(16, 16, np.float16)},
        "%bt_gm = pto.make_tensor_view %b, shape = [`64`, `16`], strides = [`1`, `64`] : !pto.tensor_view<?x?xf32>\n",
        d.fill("a", 1, "a", 0, 0, 16, 64) + d.fill("b", 1, "bt", 0, 0, 64, 16),
        d.drain("out", 1, "out", 0, 0, 16, 16, element="f16"),
        d.cube(d.make("out", "sum", d.ACC), step("tmatmul"), d.loop(3, step("tmatmul.acc", "sum")), d.send("out")),
    )
    assert_array_equal(out, (a @ b.T).astype(np.float16))


def test_strided_views_of_three_dimensions():
    x, heads = d.numbers(16, 48), d.view("16x1x16")
    tensor = "!pto.tensor_view<?x?x?xf32>"
    gather = f"""%x3 = pto.make_tensor_view %x, shape = [`16`, `3`, `16`], strides = [`48`, `16`, `1`] : {tensor}
objectfifo.fill @in count `3` {{
^bb0(%o: index):
%head = pto.partition_view %x3, offsets = [`0`, %o, `0`], sizes = [`16`, `1`, `16`] : {tensor} -> {heads}
objectfifo.yield %head : {heads}
}}
"""
    ends = gather + d.drain("out", 3, "out", "o * 16", 0, 16, 16)
    out = run(pair(T, "split rows", "split rows"), {"x": x, "out": d.blank(48, 16)}, ends, d.loop(3, double()))
    assert_array_equal(out, 2 * np.vstack(np.hsplit(x, 3)))


def test_accesses_in_a_while_loop_and_a_called_function():
    arguments = {"x": d.numbers(40, 16), "out": d.blank(40, 16), "n": 5}
    text = d.kernel(
        pair(),
        arguments,
        d.fill("in", "n", "x", "o * 8", 0, 8, 16) + d.drain("out", "n", "out", "o * 8", 0, 8, 16),
        "%done = scf.while (%i = %c0) : (index) -> index {\nscf.condition(`i < n`) %i : index\n} do {\n",
        "^bb0(%j: index):\nfunc.call @step() : () -> ()\nscf.yield `j + 1` : index\n}\n",
    )
    result = harness.run_both(text + d.function("private @step()", double()), save=["out"], **arguments)
    assert_array_equal(result["out"], 2 * arguments["x"])


def test_the_dataflow_gemm_keeps_its_busiest_pipe_busy():
    report = harness.run(EXAMPLES["dataflow_gemm"].path, m=500, n=500, k=900).passes().report
    assert report["cycles"] <= 1.10 * report["busiest_pipe_cycles"], report["cycles"]


def test_counts_that_do_not_work_out():
    arguments = {"x": d.numbers(64, 16), "out": d.blank(64, 16)}
    for filled, drained, name in [(3, 4, "@in"), (5, 4, "@in"), (4, 3, "@out"), (4, 5, "@out")]:
        ends = d.fill("in", filled, "x", "o * 8", 0, 8, 16) + d.drain("out", drained, "out", "o * 8", 0, 8, 16)
        text = d.kernel(pair(), arguments, ends, d.loop(4, double()))
        for result in [harness.compile_kernel(text), harness.run(text, "--unlowered", **arguments)]:
            assert result.status == 1 and name in result.stderr, result.stderr


def test_a_view_outside_its_tensor_is_a_fault():
    arguments = {"x": d.numbers(12, 16), "out": d.blank(16, 16)}
    ends = d.fill("in", 2, "x", "o * 8", 0, 8, 16) + d.drain("out", 2, "out", "o * 8", 0, 8, 16)
    for options in [(), ("--unlowered",)]:
        harness.run(d.kernel(pair(), arguments, ends, d.loop(2, double())), *options, **arguments).fails("bounds", "%x")


harness.run_tests(globals())
