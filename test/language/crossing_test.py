# RUN: python %s
"""FIFOs between the cube core and the vector cores, lowered and unlowered, against numpy."""

import itertools

import dataflow as d
import harness
import numpy as np
from numpy.testing import assert_array_equal

HALVES = {"split rows": "8x16", "split cols": "16x8", "": "16x16"}


def run(fifos, arguments, *body, blocks=1):
    arguments = {**arguments, "eye": d.EYE}
    return harness.run_both(d.kernel(fifos, arguments, *body), "--blocks", blocks, save=["out"], **arguments)["out"]


def round_trip(split, half, up="", down="", mat=d.MAT, acc=d.ACC):
    """From GM to the vector cores, up to the cube core, down again, and back to GM."""
    return [
        f"@in gm -> vector {split} : {half}",
        f"@up vector -> cube {split} {up} : {half} -> {mat}",
        f"@down cube -> vector {split} {down} : {acc} -> {half}",
        f"@out vector -> gm {split} : {half}",
    ]


def forward(source, target, type, valid=None):
    """Doubles an object on its way."""
    takes = d.take(source, f"{source}_a", type, valid=valid) + d.make(target, f"{source}_b", type, valid=valid)
    return takes + d.op("tadd", f"{source}_b", type, f"{source}_a", f"{source}_a") + d.free(source) + d.send(target)


def reflect(mat=d.MAT, acc=d.ACC, valid=None):
    takes = d.take("up", "m", mat, valid=valid) + d.make("down", "p", acc, valid=valid)
    return takes + d.mat_to_acc("m", "p", mat, acc) + d.free("up") + d.send("down")


def ends(count, out=None, first="0"):
    place = (f"({first} + o) * 16", 0, 16, 16)
    return d.fill("in", count, "x", *place) + d.drain("out", out or count, "out", *place)


def test_every_count_at_every_depth_leaves_no_signal():
    half, x = d.tile("vec", "8x16"), d.numbers(640, 16)
    for depth in (1, 2, 3, 8):
        for n in [*range(2 * depth + 2), 40]:
            out = run(
                round_trip("split rows", half, f"depth {depth}", f"depth {depth}"),
                {"x": x, "out": d.blank(640, 16), "n": n},
                ends("n"),
                d.cube(d.LOAD_EYE, d.loop("n", reflect())),
                d.vector(d.loop("n", forward("in", "up", half), forward("down", "out", half))),
            )
            assert_array_equal(out, np.vstack([4 * x[: 16 * n], d.blank(640 - 16 * n, 16)]))


def test_both_directions_on_several_blocks_while_a_large_object_is_held():
    half, wide, large = d.tile("vec", "8x16"), d.tile("vec", "8x32"), d.tile("mat", "16x32")
    fifos = round_trip("split rows", half, "depth 3", "depth 2")
    fifos += [
        f"@wide gm -> vector split rows : {wide}",
        f"@large vector -> cube depth 1 split rows : {wide} -> {large}",
    ]
    x, y = d.numbers(240, 16), d.numbers(48, 32, seed=1)
    add_large = (
        d.take("up", "m", d.MAT) + d.make("down", "p", d.ACC) + d.mat_to_acc("m", "p"),
        f"%part = pto.alloc_tile : {d.LEFT}\n",
        d.op("textract", "part", d.LEFT, ("big", large), ("c0", "index"), ("c16", "index")),
        d.op("tmatmul.acc", "p", d.ACC, "p", ("part", d.LEFT), ("identity", d.RIGHT)),
        d.free("up") + d.send("down"),
    )
    out = run(
        fifos,
        {"x": x, "y": y, "out": d.blank(240, 16)},
        ends(5, first="block * 5") + d.fill("wide", 1, "y", "block * 16", 0, 16, 32),
        d.cube(d.LOAD_EYE, d.take("large", "big", large), d.loop(5, *add_large), d.free("large")),
        d.vector(
            forward("wide", "large", wide),
            d.loop(5, forward("in", "up", half)),
            d.loop(5, forward("down", "out", half)),
        ),
        blocks=3,
    )
    assert_array_equal(out, 4 * (x + np.repeat(y[:, 16:].reshape(3, 1, 16, 16), 5, axis=1).reshape(240, 16)))


def test_both_directions_are_full_at_once_with_objects_of_different_sizes():
    """Each core sends a whole depth before it takes anything. The right half of each object of @up is kept."""
    half, wide, large = d.tile("vec", "8x16"), d.tile("vec", "8x32"), d.tile("mat", "16x32")
    fifos = [
        f"@in gm -> vector split rows : {wide}",
        f"@up vector -> cube depth 3 split rows : {wide} -> {large}",
        f"@back cube -> gm : {d.ACC}",
        f"@own gm -> cube : {d.MAT}",
        *round_trip("split rows", half, down="depth 2")[2:],
    ]
    x, y = d.numbers(288, 32), d.numbers(192, 16, seed=1)
    ends = d.fill("in", 6, "x", "(block * 6 + o) * 16", 0, 16, 32)
    ends += d.drain("back", 6, "out", "(block * 6 + o) * 16", 0, 16, 16)
    ends += d.fill("own", 4, "y", "(block * 4 + o) * 16", 0, 16, 16)
    ends += d.drain("out", 4, "out", "288 + (block * 4 + o) * 16", 0, 16, 16)
    sends = d.take("own", "m", d.MAT) + d.make("down", "p", d.ACC) + d.mat_to_acc("m", "p")
    keeps = (
        d.take("up", "big", large) + d.make("back", "q", d.ACC) + f"%part = pto.alloc_tile : {d.LEFT}\n",
        d.op("textract", "part", d.LEFT, ("big", large), ("c0", "index"), ("c16", "index")),
        d.op("tmatmul", "q", d.ACC, ("part", d.LEFT), ("identity", d.RIGHT)) + d.free("up") + d.send("back"),
    )
    barrier = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<mix>\n"
    on_cube = d.loop(2, sends, d.free("own"), d.send("down")) + barrier + d.loop(3, *keeps)
    on_vector = d.loop(3, forward("in", "up", wide)) + barrier + d.loop(2, forward("down", "out", half))
    out = run(
        fifos,
        {"x": x, "y": y, "out": d.blank(480, 16)},
        ends,
        d.cube(d.LOAD_EYE, d.loop(2, on_cube, index="j")),
        d.vector(d.loop(2, on_vector, index="j")),
        blocks=3,
    )
    assert_array_equal(out, 2 * np.vstack([x[:, 16:], y]))


def test_ragged_objects_under_either_split():
    """The cube core multiplies whole tiles, so they are padded with zeros for it."""
    mat = d.tile("mat", "16x16", "pad=1")
    for split, axis, size, is_fixed in itertools.product(HALVES, (0, 1), (0, 1, 5, 7, 8, 9, 15, 16), (False, True)):
        if not split and size not in (0, 5):
            continue
        half, extents = d.tile("vec", HALVES[split], "valid=?x?"), [16, 16]
        extents[axis] = size
        valid = extents if is_fixed else ("rows", "cols")
        x = d.blank(32, 16)
        for top in (0, 16):
            x[top : top + extents[0], : extents[1]] = d.numbers(*extents, seed=top)
        out = run(
            round_trip(split, half, mat=mat),
            {"x": x, "out": np.full((32, 16), 99, np.float32), "rows": extents[0], "cols": extents[1]},
            ends(2),
            d.cube(d.LOAD_EYE, d.loop(2, reflect(mat, valid=valid))),
            d.vector(d.loop(2, forward("in", "up", half, valid), forward("down", "out", half, valid))),
        )
        assert_array_equal(out, np.where(np.isnan(x), 99, 4 * x))


def test_an_odd_extent_is_split_at_the_static_half():
    x, right = d.numbers(16, 32), d.tile("right", "16x32", "valid=16x17")
    acc, mat = d.tile("acc", "16x32", "valid=16x17"), d.tile("mat", "16x32", "valid=16x17")

    def text(half):
        fifos = [f"@x gm -> cube : {mat}", f"@r cube -> cube : {right}", "link @x -> @r"]
        fifos += [f"@down cube -> vector split cols : {acc} -> {half}", f"@out vector -> gm split cols : {half}"]
        product = d.take("r", "b", right) + d.make("down", "p", acc) + f"%a = pto.alloc_tile : {d.LEFT}\n"
        product += d.op("tmov", "a", d.LEFT, ("eye_mat", d.MAT)) + d.op(
            "tmatmul", "p", acc, ("a", d.LEFT), ("b", right)
        )
        return (
            fifos,
            {"x": x, "out": d.blank(16, 32), "eye": d.EYE},
            d.fill("x", 1, "x", 0, 0, 16, 17) + d.drain("out", 1, "out", 0, 0, 16, 17),
            d.cube(d.LOAD_EYE, product, d.free("r"), d.send("down")),
            d.vector(forward("down", "out", half)),
        )

    assert_array_equal(run(*text(d.tile("vec", "16x16", "valid=16x?"))), np.hstack([2 * x[:, :17], d.blank(16, 15)]))
    refused = harness.check(d.kernel(*text(d.tile("vec", "16x8"))))
    refused.fails(None, "cannot halve 17 columns", "valid extent of '?'", at="@down")


def test_only_one_vector_core_has_work():
    whole, x = d.tile("vec", "16x16"), d.numbers(48, 16)

    def first_core(source, target):
        takes = d.take(source, f"{source}_a", whole) + d.make(target, f"{source}_b", whole)
        work = d.when("subblock == 0", d.op("tadd", f"{source}_b", whole, f"{source}_a", f"{source}_a"))
        return takes + work + d.free(source) + d.send(target)

    head = (round_trip("", whole), {"x": x, "out": d.blank(48, 16), "eye": d.EYE}, ends(3))
    head += (d.cube(d.LOAD_EYE, d.loop(3, reflect())),)
    assert_array_equal(run(*head, d.vector(d.loop(3, first_core("in", "up"), first_core("down", "out")))), 4 * x)

    guarded = first_core("down", "out").replace(d.free("down"), d.when("subblock == 0", d.free("down")))
    result = harness.compile_kernel(d.kernel(*head, d.vector(d.loop(3, first_core("in", "up"), guarded))))
    assert result.status == 1 and "@down" in result.stderr and "vector core 1" in result.stderr, result.stderr


def test_view_ends_in_pieces():
    x = d.numbers(96, 32)
    for split, (rows, cols) in {"split rows": (16, 32), "split cols": (32, 16), "": (32, 32)}.items():
        whole, part, strip = d.view("32x32"), d.view(f"{rows}x{cols}"), d.tile("vec", f"8x{cols}")
        top, left = f"i * 32 + j * 8 + subblock * {32 - rows}", f"subblock * {32 - cols}"
        line, corner = d.view(f"8x{cols}"), ("j // 2 * 16", "j % 2 * 16", 16, 16)

        def copy(source, target, strip=strip, line=line):
            load = f"%t = pto.alloc_tile : {strip}\n" + d.op("tload", "t", strip, (source, line))
            return load + d.op("tstore", target, line, ("t", strip))

        sending = (d.window("from", "x", top, left, 8, cols), d.window("to", "u", "j * 8", 0, 8, cols, source=part))
        keeping = (d.window("from", "v", "j * 8", 0, 8, cols, source=part), d.window("to", "out", top, left, 8, cols))
        # The cube core puts each quarter where the opposite one was.
        quarters = (
            d.window("from", "u", *corner, source=whole),
            d.window("to", "v", "16 - j // 2 * 16", "16 - j % 2 * 16", 16, 16, source=whole),
            f"%m = pto.alloc_tile : {d.MAT}\n%p = pto.alloc_tile : {d.ACC}\n",
            d.op("tload", "m", d.MAT, ("from", d.view("16x16"))) + d.mat_to_acc("m", "p"),
            d.op("tstore", "to", d.view("16x16"), ("p", d.ACC)),
        )
        out = run(
            [
                f"@up vector -> cube depth 2 {split} : {part} -> {whole}",
                f"@down cube -> vector {split} : {whole} -> {part}",
            ],
            {"x": x, "out": d.blank(96, 32)},
            d.cube(
                d.LOAD_EYE,
                d.loop(
                    3,
                    d.take("up", "u", whole) + d.make("down", "v", whole),
                    d.loop(4, *quarters, index="j"),
                    d.free("up") + d.send("down"),
                ),
            ),
            d.vector(
                d.loop(
                    3,
                    d.make("up", "u", part) + d.loop(rows // 8, *sending, copy("from", "to"), index="j") + d.send("up"),
                    d.take("down", "v", part),
                    d.when(
                        f"subblock <= {int(bool(split))}", d.loop(rows // 8, *keeping, copy("from", "to"), index="j")
                    ),
                    d.free("down"),
                )
            ),
        )
        assert_array_equal(out, np.roll(x.reshape(3, 32, 32), (16, 16), axis=(1, 2)).reshape(96, 32))


def test_a_link_reads_a_slot_in_pieces_after_a_conversion():
    x, half, piece = d.numbers(48, 16) / 3, d.view("8x16", "f16"), d.tile("vec", "4x16", element="f16")
    fifos = [
        f"@up gm -> cube : {d.MAT}",
        f"@down cube -> vector split rows : {d.ACC} -> {half}",
        f"@pieces vector -> vector : {piece}",
        f"@out vector -> gm : {piece}",
        "link @down -> @pieces",
    ]
    out = run(
        fifos,
        {"x": x, "out": d.blank(48, 16, np.float16)},
        d.fill("up", 3, "x", "o * 16", 0, 16, 16),
        d.drain("out", 6, "out", "o // 2 * 16 + subblock * 8 + o % 2 * 4", 0, 4, 16, element="f16"),
        d.cube(d.LOAD_EYE, d.loop(3, reflect())),
        d.vector(d.loop(6, forward("pieces", "out", piece))),
    )
    assert_array_equal(out, 2 * x.astype(np.float16))


def test_links_pass_whole_objects_through_a_core_or_through_gm():
    half, x = d.tile("vec", "8x16"), d.numbers(48, 16)
    head = ({"x": x, "out": d.blank(48, 16)}, ends(3), d.cube(d.LOAD_EYE, d.loop(3, reflect())))
    fifos = round_trip("split rows", half)
    assert_array_equal(run([*fifos, "link @in -> @up", "link @down -> @out"], *head), x)
    with_vector_cores = (head[0], head[2], d.vector(head[1]))
    assert_array_equal(run([*fifos, "link @in -> @up", "link @down -> @out"], *with_vector_cores), x)

    with_options = round_trip("split rows", half, "{batch = 2}", '{transport = "pipe"}')
    assert_array_equal(run([*with_options, "link @in -> @up", "link @down -> @out"], *head), x)

    deep = round_trip("split rows", half, down="depth 15")
    deep[3] = deep[3].replace("gm ", "gm depth 200 ")
    # As many accumulators would not fit.
    assert_array_equal(run([*deep, "link @in -> @up", "link @down -> @out"], *head), x)

    fifos[2:3] = [f"@down cube -> gm depth 1 : {d.ACC}", f"@back gm -> vector depth 1 split rows : {half}"]
    vector = d.vector(d.loop(3, forward("back", "out", half)))
    assert_array_equal(run([*fifos, "link @in -> @up", "link @down -> @back"], *head, vector), 2 * x)


def test_a_chain_of_links_may_be_written_in_any_order():
    half, x = d.tile("vec", "8x16"), d.numbers(48, 16)
    fifos = [*round_trip("split rows", half), f"@parked vector -> gm split rows : {half}"]
    fifos.append(f"@back gm -> vector split rows : {half}")
    body = ends(3), d.cube(d.LOAD_EYE, d.loop(3, reflect())), d.vector(d.loop(3, forward("back", "out", half)))
    for links in itertools.permutations(["link @in -> @up", "link @down -> @parked", "link @parked -> @back"]):
        assert_array_equal(run([*fifos, *links], {"x": x, "out": d.blank(48, 16)}, *body), 2 * x)


def test_links_through_gm_within_one_core():
    half, x = d.tile("vec", "8x16"), d.numbers(48, 16)
    fifos = round_trip("split rows", half)[::3]
    fifos += [f"@parked vector -> gm split rows {{producer_depth = 2}} : {half}", "link @parked -> @back"]
    fifos += [f"@back gm -> vector split rows {{consumer_depth = 2}} : {half}"]
    arguments, last = {"x": x, "out": d.blank(48, 16)}, forward("back", "out", half)
    assert_array_equal(run(fifos, arguments, ends(3), d.loop(3, forward("in", "parked", half), last)), 4 * x)
    copies = d.kernel([*fifos, "link @in -> @parked"], arguments, ends(3), d.loop(3, last))
    harness.compile_kernel(copies).fails(None, "what another link has copied", at="link @parked")


def test_a_link_keeps_what_only_the_vector_cores_can_do():
    whole, half, x = d.tile("vec", "16x16"), d.tile("vec", "8x16"), d.numbers(16, 16)
    arguments, links = {"x": x, "out": d.blank(32, 16), "eye": d.EYE}, ["link @in -> @up", "link @down -> @out"]
    cube = d.cube(d.LOAD_EYE, reflect())
    copies = d.fill("in", 1, "x", 0, 0, 16, 16) + d.drain("out", 1, "out", "subblock * 16", 0, 16, 16)
    assert_array_equal(run([*round_trip("", whole), *links], arguments, copies, cube), np.vstack([x, x]))
    in_a_loop = d.vector(d.loop(1, d.drain("out", 1, "out", 0, 0, 16, 16))) + d.fill("in", 1, "x", 0, 0, 16, 16)
    assert_array_equal(run([*round_trip("split rows", half), *links], arguments, in_a_loop, cube)[:16], x)

    def refused(fifos, place, phrase):
        ends = d.fill("in", 1, "x", *place) + d.drain("out", 1, "out", 0, 0, 16, 16)
        harness.compile_kernel(d.kernel([*fifos, *links], arguments, ends, cube)).fails(None, phrase, at="link @in")

    refused(round_trip("split rows", half), (0, "subblock * 8", 16, 8), "views of its own")
    refused(round_trip("", d.tile("vec", "16x16", "pad=1")), (0, 0, 5, 16), "padding that the consumer's type lacks")


def test_a_feedback_cycle_starts_from_its_initial_objects():
    half = d.tile("vec", "8x16")
    for seeded, values in itertools.product(["up", "down"], [[1.5], [1.0, -2.0, 3.0]]):
        options = {seeded: f"{{initial = {values}}}"}
        # Whichever FIFO they are in, the objects go round `n` times in all, and are then written out.
        circling = "n" if seeded == "down" else f"n + {len(values)}"
        out = run(
            round_trip("split rows", half, **options)[1:],
            {"out": d.blank(16 * len(values), 16), "n": 2 * len(values)},
            d.drain("out", len(values), "out", "o * 16", 0, 16, 16),
            d.cube(d.LOAD_EYE, d.loop(circling, reflect())),
            d.vector(d.loop("n", forward("down", "up", half)), d.loop(len(values), forward("down", "out", half))),
        )
        assert_array_equal(out, np.repeat(8 * np.float32(values), 256).reshape(-1, 16))


def test_a_window_on_repeated_objects():
    half, x = d.tile("vec", "8x16"), d.numbers(64, 16)
    for repeat, width, local in [(2, 2, ""), (3, 2, ", consumer_depth = 3"), (2, 3, ""), (3, 1, "")]:
        names, count = [f"w{i}" for i in range(width)], 4 * repeat - width + 1
        body = d.take("down", " ".join(names), half) + d.make("out", "s", half)
        body += d.op("tadd", "s", half, names[0], names[-1]) + d.free("down") + d.send("out")
        out = run(
            [
                f"@up gm -> cube : {d.MAT}",
                *round_trip("split rows", half, down=f"{{repeat = {repeat}{local}}}")[2:],
            ],
            {"x": x, "out": d.blank(16 * count, 16)},
            d.fill("up", 4, "x", "o * 16", 0, 16, 16) + d.drain("out", count, "out", "o * 16", 0, 16, 16),
            d.cube(d.LOAD_EYE, d.loop(4, reflect())),
            d.vector(d.loop(count, body), d.free("down", width - 1) if width > 1 else ""),
        )
        seen = np.repeat(x.reshape(4, 16, 16), repeat, axis=0)
        assert_array_equal(out, (seen[:count] + seen[width - 1 :]).reshape(-1, 16))


harness.run_tests(globals())
