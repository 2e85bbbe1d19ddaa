# RUN: python %s
"""The scalar unit: its pipe, its cache, and the tiles that it changes."""

import re
from dataclasses import replace

import harness
import numpy as np
from builder import Builder

ROW = np.arange(64)[None] + 100


def lower(kernel, *options, without=None):
    """The kernel as .pto, less the lines that match `without`."""
    text = harness.compile_kernel(kernel.source(), "--emit", "pto", *options).passes().stdout
    assert not without or re.search(without, text), text
    return re.sub(f".*{without}.*\n", "", text) if without else text


def needs(kernel, line, *phrases):
    """The kernel is right, and races without the inserted lines that match `line`."""
    for options in [], ["--unlowered"], ["--emit", "pto"]:
        kernel.run(*options)
    harness.check(lower(kernel, without=line), "--as-written", **kernel.arguments).fails("race", *phrases)


def load_scalar(k, pointer, index):
    return k.define(f"pto.load_scalar {pointer.name}[{k.indices([index])}] : {pointer.type} -> i32", "i32")


def store_scalar(k, value, pointer, index):
    k.emit(f"pto.store_scalar {value.name}, {pointer.name}[{k.indices([index])}] : {pointer.type}, i32")


def test_the_pipe_of_an_index_tile_depends_on_its_form():
    for scratch, pipe in (False, "S"), (True, "V"):
        for consumer in "V", "MTE3":
            k = Builder()
            d = k.op("tci", [k.constant(100, "i32"), *[k.empty((1, 192), "f32")] * scratch], k.empty((1, 64), "i32"))
            if consumer == "V":
                d = k.op("tadd", [d, d], k.empty((1, 64), "i32"))
            k.expect(d, ROW * (2 if consumer == "V" else 1))
            needs(k, "barrier <PIPE_V>" if pipe == consumer else f"<PIPE_{pipe}>, <PIPE_{consumer}>")


def test_scalar_read_of_a_store():
    k = Builder()
    middle = k.pointer(np.zeros(64), "i32")
    out = k.output(np.array([0, 105]), "i32")
    store_scalar(k, load_scalar(k, middle, 5), out, 0)
    k.op("tstore", [k.load(ROW, "i32")], k.view(middle, ROW.shape))
    store_scalar(k, load_scalar(k, middle, 5), out, 1)
    needs(k, "<PIPE_MTE3>, <PIPE_S>", "MTE3->S")
    needs(k, "may be stale", "was cached before pto.tstore wrote to it", "pto.cmo.cacheinvalid is missing")


def test_scalar_read_of_a_store_from_the_accumulator():
    # The cube core has no events for its scalar unit.
    k = Builder()
    ones = k.load(np.ones((32, 32)), "i8", "mat")
    factors = [k.op("tmov", [ones], k.empty((32, 32), "i8", side)) for side in ("left", "right")]
    middle = k.pointer(np.zeros((32, 32)), "i32")
    k.op("tstore", [k.op("tmatmul", factors, k.empty((32, 32), "i32", "acc"))], k.view(middle, (32, 32)))
    store_scalar(k, load_scalar(k, middle, 99), k.output(np.array([32]), "i32"), 0)
    needs(k, "barrier <PIPE_ALL>", "FIX")


def test_load_of_a_scalar_store():
    k = Builder()
    middle = k.pointer(ROW, "i32")
    store_scalar(k, k.constant(7, "i32"), middle, 20)
    k.expect(k.op("tload", [k.view(middle, ROW.shape)], k.empty(ROW.shape, "i32")), np.where(ROW == 120, 7, ROW))
    needs(k, "do not see the cache", "may still be in the cache", "pto.cmo.cacheinvalid and pto.fence.barrier_all")
    needs(k, "fence", "; pto.fence.barrier_all must follow")


def test_scalars_pass_between_cores():
    k = Builder()
    box, ffts = k.pointer(np.zeros(16), "i32"), k.pointer(np.zeros(1), "i64")
    out = k.output(np.array([7]), "i32")
    k.emit(f"pto.set_ffts {ffts}\npto.section.cube {{\npto.sync.wait <PIPE_FIX>, 0")
    store_scalar(k, load_scalar(k, box, 3), out, 0)
    k.emit("}\npto.section.vector {\n%lane = pto.get_subblock_idx")
    k.emit(f"%first = arith.cmpi eq, %lane, {k.constant(0, 'i64').name} : i64\nscf.if %first {{")
    store_scalar(k, k.constant(7, "i32"), box, 3)
    k.emit("}\npto.barrier <PIPE_ALL>\npto.sync.set <PIPE_MTE3>, 0\n}")
    del k.arguments[ffts.name[1:]]
    needs(k, "do not see the cache", "in the cache of vector core 0")


def test_private_tensors_cost_one_write_back():
    k = Builder()
    source, out = k.pointer(ROW, "i32"), k.output(ROW[0, :4], "i32")
    for index in range(4):
        store_scalar(k, load_scalar(k, source, index), out, index)
    k.run()
    assert re.findall(r"cacheinvalid \S+", lower(k)) == ["cacheinvalid all"]


def test_blocks_must_not_store_to_one_line():
    for step in 16, 1:
        k = Builder()
        k.emit("%id = pto.get_block_idx\n%block = arith.index_cast %id : i64 to index")
        index = k.define(f"arith.muli %block, {k.indices([step])} : index", "index")
        store_scalar(k, k.constant(7, "i32"), k.pointer(np.zeros(32), "i32"), index)
        result = k.check("--blocks", 2)
        result.passes() if step == 16 else result.fails("race", "bytes 0 to 63")


def test_an_index_from_memory_must_be_given():
    k = Builder()
    table, source = k.pointer(np.array([2]), "i32"), k.pointer(ROW, "i32")
    k.view(table, (1, 1))
    k.view(source, ROW.shape)
    index = k.define(f"arith.index_cast {load_scalar(k, table, 0)} to index", "index")
    store_scalar(k, load_scalar(k, source, index), k.output(np.array([102]), "i32"), 0)
    k.run()
    harness.check(k.source(), arg2=k.arguments["arg2"]).fails("uninitialized", "give it as arg0=FILE.npy")
    # The table's view sizes it, although lowering drops that view.
    harness.check(k.source(), arg0=k.arguments["arg0"], arg2=k.arguments["arg2"]).passes()
    k.arguments["arg0"][0] = 64
    k.check().fails("bounds", "bytes 256 to 259")


def test_elements_that_do_not_exist():
    k = Builder()
    index = k.argument(64, "index")
    k.emit(
        f"%x = pto.tgetval ins({(tile := k.empty((1, 64), 'f32')).name}, {index.name} : {tile.type}, index) outs : f32"
    )
    k.check().fails("bounds", "element 64")
    k.arguments["arg0"] = 3
    k.check().fails("uninitialized", "becomes a scalar")
    k = Builder()
    k.expect(k.op("tgather", [k.load(ROW, "f32"), k.load(ROW, "i32")], k.empty(ROW.shape, "f32")), ROW)
    k.check().fails("bounds", "takes element 100")


def test_valid_extents_that_depend_on_the_path():
    for trips in 0, 1, 3:
        k = Builder()
        tile = k.load(np.zeros((4, 8)), "f32", dynamic=True)
        k.emit(f"scf.for %i = {k.indices([0])} to {k.argument(trips, 'index').name} step {k.indices([1])} {{")
        k.op("tadds", [tile, k.constant(1, "f32")], tile)
        k.emit(f"%is_second = arith.cmpi eq, %i, {k.constant(1)}\nscf.if %is_second {{")
        k.set_valid(tile, 2, 3)
        k.emit("}\n}")
        k.op("tadds", [tile, k.constant(10, "f32")], tile)
        expected = np.full((4, 8), min(trips, 2) + 10.0 * (trips < 2))
        expected[:2, :3] = trips + 10
        k.expect(k.set_valid(tile, 4, 8), expected)
        for options in [], ["--unlowered"], ["--emit", "pto"]:
            k.run(*options)


def test_a_tile_moves_between_addresses():
    k = Builder()
    tile = k.load(ROW, "f32", address=0)
    k.load(-ROW, "f32", address=512)
    k.emit(f"scf.for %i = {k.indices([0])} to {k.argument(1, 'index').name} step {k.indices([1])} {{")
    moved = k.define(f"pto.tassign {tile.name}, {k.constant(512, 'i64').name} : {tile.type} -> {tile.type}", tile.type)
    k.op("tadd", [moved, moved], replace(tile, name=moved.name))
    k.emit("}")
    k.expect(tile, -2 * ROW)
    for options in [], ["--emit", "pto"]:
        k.run(*options)


def test_a_declared_tile_gets_an_address():
    k = Builder()
    placed = k.load(ROW, "f32", address=512)
    declared = k.define(f"pto.declare_tile -> {placed.type}", placed.type)
    bound = k.define(f"pto.tassign {declared.name}, {k.constant(512, 'i64').name} : {placed.type} -> {placed.type}", "")
    k.expect(replace(placed, name=bound.name), ROW)
    for options in [], ["--unlowered"]:
        k.run(*options)


def test_hidden_scratch_space():
    def add_columns(k, **options):
        values, column = np.arange(64).reshape(8, 8), np.arange(8)[:, None]
        tiles = [k.load(values, "f32", **options), k.load(values, "f32")]
        per_row = k.load(column, "f32", "column")
        for tile in tiles:
            k.op("trowexpandadd", [tile, per_row], tile)
        for tile in tiles:
            k.expect(tile, values + column)
        return k

    assert re.search(r"barrier <PIPE_V>.*scratch space", lower(add_columns(Builder())))
    add_columns(Builder(), address=184 * 1024).run()


def test_an_op_that_we_lack_is_named():
    k = Builder()
    k.op("tsort32", [tile := k.load(ROW, "f32")], tile)
    k.check().fails(None, "'pto.tsort32' is not supported", at="tsort32")
    k = Builder()
    k.emit("call @unknown() : () -> ()")
    harness.check(k.source() + "func.func private @unknown()").fails(None, "@unknown")


harness.run_tests(globals())
