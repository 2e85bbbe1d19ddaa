# RUN: python %s
"""Ops that spoil more than their valid elements: the rest of a block, or an input that they have yet to read."""

import harness
import numpy as np
from builder import Builder


def corner_of(k, whole, valid):
    kind = whole.type.replace("valid={}x{}".format(*whole.valid), "valid={}x{}".format(*valid))
    place = f"{whole.name}[{k.indices((0, 0))}] sizes {list(whole.valid)}"
    return k.define(f"pto.subview {place} : {whole.type} -> {kind}", kind)


def keeps_the_rest(name, element, make_inputs, valid, target="a3"):
    """Whether a tile can be stored whole, after an op has written its first `valid` elements."""
    k = Builder()
    whole = k.load(np.ones((16, 32)), element)
    k.op(name, make_inputs(lambda *shape: k.load(np.ones(shape), element), k), corner_of(k, whole, valid))
    k.expect(whole, np.ones((16, 32)))
    result = k.check("--target", target)
    return result.passes() if result.status == 0 else not result.fails("uninitialized", "leaves junk", at=f"pto.{name}")


def test_ops_that_copy_whole_blocks():
    for name, make_inputs, valid in [
        ("tcolexpand", lambda ones, _: [ones(1, 5)], (4, 5)),
        ("tcolsum", lambda ones, _: [ones(4, 5)], (1, 5)),
        ("tcolmax", lambda ones, _: [ones(4, 5)], (1, 5)),
        ("ttrans", lambda ones, _: [ones(5, 4)], (4, 5)),
        ("tconcat", lambda ones, _: [ones(4, 8), ones(4, 5)], (4, 13)),
    ]:
        assert not keeps_the_rest(name, "f32", make_inputs, valid), name
        assert keeps_the_rest(name, "f32", make_inputs, valid, "a5"), name
    assert keeps_the_rest("tcolexpand", "f32", lambda ones, _: [ones(1, 8)], (4, 8))
    assert keeps_the_rest("tconcat", "f32", lambda ones, _: [ones(4, 5), ones(4, 8)], (4, 13))


def test_a_load_does_so_before_lowering_too():
    k = Builder()
    whole = k.load(np.ones((4, 16)), "f32")
    k.op("tload", [k.view(k.pointer(np.ones((4, 15)), "f32"), (4, 15))], corner_of(k, whole, (4, 15)))
    k.expect(whole, np.ones((4, 16)))
    k.check("--unlowered").fails("uninitialized", "leaves junk", "pto.tfillpad", at="pto.tload")


def test_an_input_may_be_the_result_but_not_overlap_it_in_part():
    for address, passes in (0, True), (256, False), (512, True):
        k = Builder()
        source = k.load(np.ones((2, 64)), "f32", address=0)
        k.expect(k.op("tabs", [source], k.empty((2, 64), "f32", address=address)), np.ones((2, 64)))
        k.run() if passes else k.check().fails("bounds", "overlap in part", at="pto.tabs")


def test_a_later_repeat_may_overwrite_what_an_earlier_one_has_read():
    values = -np.arange(4 * 64.0).reshape(4, 64)
    for source_at, passes in (256, True), (768, True), (32, False), (288, False):
        k = Builder()
        source = k.load(values, "f32", address=source_at)
        k.expect(k.op("tabs", [source], k.empty((4, 64), "f32", address=0)), -values)
        if passes:
            k.run()
            k.run("--emit", "ascendc")
        else:
            k.check().fails("bounds", "overlap in part", at="pto.tabs")


def test_bytes_are_filled_in_pairs():
    for cols, keeps in (5, False), (6, True):
        assert bool(keeps_the_rest("texpands", "i8", lambda _, k: [k.constant(1, "i8")], (4, cols))) == keeps


def test_an_insert_writes_every_row_of_the_accumulator():
    for rows in 9, 16:
        k = Builder()

        def product(left, right, k=k):
            factors = [
                k.op("tmov", [tile], k.empty(tile.valid, "f16", to)) for tile, to in ((left, "left"), (right, "right"))
            ]
            return k.op("tmatmul", factors, k.empty((left.valid[0], 16), "f32", "acc"))

        ones, wide = (k.load(np.ones((16, 16)), "f16", "mat") for _ in range(2))
        k.op("tinsert", [product(k.load(np.ones((rows, 16)), "f16", "mat"), ones), k.constant(0), k.constant(0)], wide)
        k.expect(product(wide, ones), np.zeros((16, 16)))
        k.check().passes() if rows == 16 else k.check().fails("uninitialized")


harness.run_tests(globals())
