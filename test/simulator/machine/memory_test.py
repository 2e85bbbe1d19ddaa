# RUN: python %s
"""Bad addresses, and results that depend on data that was never written."""

from harness import check, run, run_tests
from snippets import add, barrier, kernel, load, store, tiles

ALL = barrier("ALL")
RAGGED = "!pto.tile_buf<vec, 16x64xf32, valid=?x?>"
COLUMN = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"


def verdict(body, arguments="", **values):
    return check(kernel(body, arguments), "--as-written", **values)


def ragged(op, tensor, rows, cols, name="a", address=0):
    """Loads or stores the first `rows` x `cols` elements of the tile at `address`."""
    view = "!pto.partition_tensor_view<?x?xf32>"
    tile, window = f"%{name}_{op} : {RAGGED}", f"%{name}_{op}_gm : {view}"
    return f"""%{name}_{op} = pto.alloc_tile addr = %at{address} valid_row = {rows} valid_col = {cols} : {RAGGED}
        %{name}_{op}_gm = pto.partition_view %{tensor}_gm, offsets = [%c0, %c0], sizes = [{rows}, {cols}]
            : !tensor -> {view}
        pto.{op} {f"ins({window}) outs({tile})" if op == "tload" else f"ins({tile}) outs({window})"}
        {ALL}"""


def test_a_window_outside_its_view():
    body = tiles("a") + load("a", "%n")
    verdict(body, ", %n: index", n=63).passes()
    verdict(body, ", %n: index", n=64).fails("bounds", "from offset 1024 in dimension 0", "%x", at="tload")
    verdict(body, ", %n: index", n=-1).fails("bounds", "from offset -16")
    # Making the window is harmless.
    verdict(body.replace("pto.tload", "// "), ", %n: index", n=64).passes()


def test_a_view_before_its_buffer():
    body = f"""{tiles("a")}%moved = pto.addptr %x, %n : !pto.ptr<f32> -> !pto.ptr<f32>
        %moved_gm = pto.make_tensor_view %moved, shape = [%c16, %c64], strides = [%c64, %c1] : !tensor
        {load("a", tensor="moved")}"""
    verdict(body, ", %n: index", n=8).passes()
    verdict(body, ", %n: index", n=-8).fails("bounds", "bytes -32 to 4063 of %x")


def test_tile_addresses():
    body = "%a = pto.alloc_tile addr = %address : !tile\n" + load("a")
    verdict(body, ", %address: i64", address=192 * 1024 - 4096).passes()
    verdict(body, ", %address: i64", address=192 * 1024 - 4064).fails("bounds", "32 bytes past")
    verdict(body, ", %address: i64", address=-32).fails("bounds", "outside")
    verdict(body, ", %address: i64", address=2**63 - 1).fails("bounds", "outside")
    verdict(body, ", %address: i64", address=16).fails("bounds", "multiples of 32")


def test_valid_extents():
    body = ragged("tload", "x", "%n", "%c64")
    for rows in (0, 1, 16):
        verdict(body, ", %n: index", n=rows).passes()
    verdict(body, ", %n: index", n=17).fails("bounds", "17x64 valid elements")
    verdict(body.replace("sizes = [%n", "sizes = [%c16"), ", %n: index", n=5).fails("bounds", "must agree")


def test_a_subview_outside_its_tile():
    half = "!pto.tile_buf<vec, 8x64xf32>"
    body = f"""{tiles("a")}%half = pto.subview %a[%n, %c0] sizes [8, 64] : !tile -> {half}
        pto.texp ins(%half : {half}) outs(%half : {half})"""
    verdict(body, ", %n: index", n=8).passes()
    verdict(body, ", %n: index", n=9).fails("bounds", "from row 9", at="texp")


def test_rows_must_be_contiguous_in_gm():
    body = f"""{tiles("a")}%wide_gm = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c128, %n] : !tensor
        {load("a", tensor="wide")}"""
    verdict(body, ", %n: index", n=1).passes()
    verdict(body, ", %n: index", n=2).fails("bounds", "2 apart")


def test_undefined_padding_is_harmless_until_it_is_stored():
    start = tiles("whole") + ragged("tload", "x", "%c5", "%c40") + add("whole", "whole", "whole") + ALL
    verdict(start).passes()
    verdict(start + ragged("tstore", "out", "%c5", "%c40")).passes()
    verdict(start + ragged("tstore", "out", "%c5", "%c41")).fails("uninitialized", "%whole", "byte 160", at="tadd")
    verdict(start + ragged("tstore", "out", "%c6", "%c40")).fails("uninitialized", "byte 1280")


def test_a_copy_spoils_the_rest_of_its_last_block():
    def after(write, *options):
        body = tiles("whole", "other") + load("whole") + load("other") + ALL + write + ALL + store("whole") + ALL
        return check(kernel(body), "--as-written", *options)

    after(ragged("tload", "x", "%c5", "%c40")).passes()
    after(ragged("tload", "x", "%c5", "%c41")).fails("uninitialized", "byte 164")
    move = f"""%part = pto.alloc_tile addr = %at0 valid_row = %c5 valid_col = %c41 : {RAGGED}
        pto.tmov ins(%other : !tile) outs(%part : {RAGGED})
        """
    after(move).fails("uninitialized", "byte 164")
    after(move, "--target", "a5").passes()


def test_seeded_values_do_not_depend_on_which_are_read():
    body = tiles("a") + load("a", "%n") + ALL + store("a")
    first, late = (run(kernel(body, ", %n: index"), "--as-written", save=["x", "out"], n=n).passes() for n in (0, 40))
    x = first["x"]
    assert (x == late["x"]).all() and (late["out"][:16] == x[640:656]).all()
    assert -1 <= x.min() < -0.99 and 0.99 < x.max() < 1 and len(set(x[-1])) == 64


def test_a_reduction_spreads_undefined_data_along_its_row():
    def body(rows, cols):
        return f"""{tiles("whole", "scratch")}%v = pto.alloc_tile addr = %at8192 : {COLUMN}
            {ragged("tload", "x", rows, cols)}
            pto.trowmax ins(%whole, %scratch : !tile, !tile) outs(%v : {COLUMN})
            {ALL}pto.trowexpand ins(%v : {COLUMN}) outs(%whole : !tile)
            {ALL}{ragged("tstore", "out", "%c5", "%c8")}"""

    verdict(body("%c5", "%c64")).passes()
    verdict(body("%c16", "%c56")).fails("uninitialized", at="trowmax")


def test_a_scratch_tile_ends_up_undefined():
    body = f"""{tiles("a", "scratch")}%v = pto.alloc_tile addr = %at8192 : {COLUMN}
        {load("a")}{load("scratch")}{ALL}pto.trowsum ins(%a, %scratch : !tile, !tile) outs(%v : {COLUMN})
        {ALL}"""
    verdict(body + store("a")).passes()
    verdict(body + store("scratch")).fails("uninitialized", "%scratch", at="tstore")


def test_undefined_data_is_followed_through_gm():
    ring = tiles("a", "b") + store("a", tensor="x") + ALL + load("b") + ALL
    verdict(ring).passes()
    verdict(ring + store("b")).fails("uninitialized", "reads elements of %a", "of %out")
    run(kernel(ring), "--as-written", save=["x"]).fails("uninitialized", "of %x")
    verdict(tiles("a", "b") + store("a") + load("b") + ALL + store("b")).passes()


def test_the_workspace_starts_undefined():
    body = f"""{tiles("a")}%ring_gm = pto.make_tensor_view %ring, shape = [%c16, %c64], strides = [%c64, %c1] : !tensor
        {load("a", tensor="ring")}{ALL}{store("a")}"""
    verdict(body, ", %ring: !pto.ptr<f32>").passes()
    verdict(body, ", %ring: !pto.ptr<f32> {pto.workspace = 4096}").fails("uninitialized", "elements of %ring")


def test_a_tile_does_not_inherit_the_bytes_of_a_dead_one():
    body = (
        "%a = pto.alloc_tile : !tile\n" + load("a") + store("a") + "%b = pto.alloc_tile : !tile\n" + store("b", "%c1")
    )
    check(kernel(body)).fails("uninitialized", "%b")


run_tests(globals())
