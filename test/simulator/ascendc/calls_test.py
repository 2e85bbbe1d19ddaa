# RUN: env PYTHONPATH=%S/Inputs:%S/../../support python %s
"""Vector calls written by hand, against numpy."""

import harness
import numpy as np
from calls import ROWS, Calls, faulty, skip


def test_strides_and_masks():
    k = Calls()
    source = k.filled(ROWS, "f32")
    blocks = ROWS.reshape(32, 8)
    k.gives("add_l0", source, blocks[:16:2] + blocks[0], source, 64, 1, 1, 2, 0, 8, 8, 8)
    k.gives("abs_l1", source, [7, *abs(ROWS[0, 1:3]), *[7] * 5, 7, *abs(ROWS[1, 1:3])], 0b110, 0, 2, 1, 1, 1, 16)
    k.gives("brcb", source, ROWS[0, :16].repeat(8), 2, 1, 8)
    k.run("--as-written")


def test_casts_that_overflow():
    k, large = Calls(), ROWS[0] * 1000
    source, rint = k.filled(large, "f32"), "roundMode = 1 : i32"
    k.gives("cast_l2", source, large.clip(-32768, 32767), 128, options=f"{{{rint}}}", element="i16")
    k.gives("cast_l2", source, large.astype(np.int32), 128, options=f"{{{rint}, wraps}}", element="i16")
    k.gives("cast_l2", source, np.where(abs(large) > 65504, np.copysign(np.inf, large), large), 128, element="f16")
    k.gives("cast_l2", source, large.clip(-65504, 65504), 128, options="{saturates}", element="f16")
    k.run("--as-written")


def test_faults():
    faulty(lambda k, t: k.call("exp_l2", t, t, 257)).fails("bounds", "touches bytes 0 to 1027")
    faulty(lambda k, t: k.call("exp_l2", skip(k, t, 3), t, 8)).fails("bounds", "multiple of 32")
    faulty(lambda k, t: k.call("exp_l2", skip(k, t, 8), t, 64)).fails("bounds", "overlap in part")
    faulty(lambda k, t: k.call("exp_l0", t, t, 65, 1, 1, 1, 8, 8)).fails("bounds", "more than its 64 lanes")
    faulty(lambda k, t: k.call("exp_l0", t, t, 8, k.argument(256, "i32"), 1, 1, 1, 1)).fails(
        "bounds", "repeatTime from 0 to 255, not 256"
    )
    faulty(lambda k, t: k.call("cast_l2", k.local("vec", 8, "i32"), t, 8)).fails("bounds", "roundMode")
    faulty(lambda k, t: [k.call("exp_l2", t, t, 8, ordered=False) for _ in "12"]).fails("race", "PIPE_V barrier")

    def load_words(name, memory, *arguments):
        def write(k, _):
            k.call(name, k.local(memory, 8, "i64"), k.in_gm(k.pointer(np.ones(8), "i64")), *arguments)

        return faulty(write, "vector" if memory == "vec" else "cube")

    load_words("data_copy_pad_in", "vec", 1, 8, 0, 0, 1, 0, 3, 7).fails("bounds", "only with 0")
    load_words("data_copy_nd2nz", "mat", 1, 1, 4, 0, 4, 1, 1, 0).fails(None, "not 'i64'")

    def store_undefined(k, t):
        k.call("add_l2", t, t, k.local("vec", 8, "f32"), 8)
        k.call("data_copy_l0", k.in_gm(k.pointer(ROWS, "f32")), t, 1, 1, 0, 0)

    faulty(store_undefined).fails("uninitialized", "ascendc.add_l2")


harness.run_tests(globals())
