# RUN: python %s
"""The ends of hand-written pipes find each other, in every spelling."""

import re

import harness
from crossing import W, compute, finish, functions, loop, transfer, verify
from slot_pipes import borrow, in_functions, in_sections, initialize, pop, push, reserve


def numbered(core, operands, options):
    ring = "gm_slot_buffer = %own : !pto.ptr<f32>"
    return f"pto.{core}_initialize_pipe {{{options}, slot_size = 1024}}({ring}, {operands})\n"


def two_way(cube_buffers, vector_buffers, options="id = 3, dir_mask = 3"):
    """A round trip through the `aic_` and `aiv_` forms."""
    operands = "c2v_consumer_buf = %down : i32, v2c_consumer_buf = %up : i32"
    name = "id = 3, " if "id" in options else ""
    cube = "%p = pto.alloc_tile : !acc\n" + compute("i", "%p")
    cube += f"""pto.tpush_to_aiv(%p : !acc) {{{name}split = 1}}
%m = pto.tpop_from_aiv {{{name}split = 1}} -> !mat
{finish("%m", "i")}pto.tfree_from_aiv {{{name}split = 1}}
"""
    vector = f"""%t = pto.tpop_from_aic {{{name}split = 1}} -> !half
%u = pto.alloc_tile : !half
pto.tadds ins(%t, %one : !half, f32) outs(%u : !half)
pto.tfree_from_aic {{{name}split = 1}}
pto.tpush_to_aic(%u : !half) {{{name}split = 1}}
"""
    return (
        cube_buffers + numbered("aic", operands, options) + loop("n", cube),
        vector_buffers + numbered("aiv", operands, options) + loop("n", vector),
    )


DOWN, UP = reserve("down", 4096), reserve("up", 4096, "mat")
SEPARATE = UP + borrow("down", "vector"), DOWN + borrow("up", "cube")


def test_numbered_forms_in_functions_and_in_sections():
    sources = in_functions(*two_way(*SEPARATE)), in_sections(*two_way("", "", "dir_mask = 3"), DOWN + UP)
    for source in sources:
        for form in ((), ("--emit", "pto"), ("--emit", "pto-cpp"), ("--unlowered",)):
            verify(source, lambda x: (x[:11] @ W + 1) @ W, 11, *form)
        assert (
            "slot_num = 4" in harness.compile_kernel(source, "--emit", "pto", "--ptoas-version", "0.27").passes().stdout
        )


def several(count):
    """Pipes with a reservation each. The two cores make them in opposite orders."""

    def make(k):
        ring = f"%ring{k} = pto.addptr %own, %c{1024 * k} : !pto.ptr<f32> -> !pto.ptr<f32>\n"
        return ring + initialize(f"pipe{k}", f"slots{k}", ring=f"%ring{k}")

    cube = "".join(borrow(f"slots{k}", "vector") + make(k) for k in range(count))
    vector = "".join(reserve(f"slots{k}", 4096) + make(k) for k in reversed(range(count)))
    cube += loop("n", "".join(push(f"i * {count} + {k}", pipe=f"pipe{k}") for k in range(count)))
    vector += loop("n", "".join(pop(f"i * {count} + {k}", pipe=f"pipe{k}") for k in reversed(range(count))))
    return in_functions(cube, vector)


def test_any_number_of_reservations():
    verify(several(5), lambda x: x[:45] @ W, 9)
    harness.compile_kernel(several(6)).fails("flag", "needs 2 ids in a row, and 1 of the 11 are left", "has ids 8 to 9")


def test_ends_that_give_different_clues():
    """The producer needs no local address, so it may name no reservation; and one flag_base serves both ends."""
    zero = "%zero = arith.constant 0 : i32\n"
    for cube, vector in (
        (zero + initialize("pipe", "zero"), reserve("slots", 4096) + initialize("pipe", "slots")),
        (zero + initialize("pipe", "zero", options=", flag_base = 4"), zero + initialize("pipe", "zero")),
    ):
        verify(in_functions(cube + loop("n", push("i")), vector + loop("n", pop("i"))), lambda x: x[:9] @ W, 9)


def test_a_ragged_pop():
    ragged = "!pto.tile_buf<vec, 16x16xf32, valid=?x?>"
    cube = numbered("aic", "c2v_consumer_buf = %down : i32", "dir_mask = 1, slot_num = 3")
    vector = cube.replace("aic", "aiv")
    cube += loop("n", "%p = pto.alloc_tile : !acc\n" + compute("i", "%p") + "pto.tpush_to_aiv(%p : !acc) {split = 1}\n")
    store = transfer("out", "i", "%t", "!half").replace("%t : !half", f"%t : {ragged}")
    vector += loop("n", f"%t = pto.tpop_from_aic(%c8, %c16) {{split = 1}} -> {ragged}\n" + store)
    for form in ((), ("--emit", "pto-cpp"), ("--unlowered",)):
        verify(in_sections(cube, vector, DOWN), lambda x: x[:7] @ W, 7, *form)


def test_a_memref_ring_and_an_address_from_the_caller():
    ring = "memref<1024xf32, #pto.address_space<gm>>"
    make = initialize("pipe", "slots", options=", local_slot_num = 2, flag_base = 6", ring="%ring")
    make = make.replace("!pto.ptr<f32>", ring)
    source = functions(make + loop("n", push("i")), make + loop("n", pop("i")), f", %ring: {ring}, %slots: i32")
    code = harness.compile_kernel(source).passes().stdout
    assert code.count("set_ffts_base_addr(") == 2 and "TPipe<6, Direction::DIR_C2V, 1024, 4, 2>" in code, code
    verify(source, lambda x: x[:9] @ W, 9, blocks=1, slots=8192)


def test_refusals():
    source = in_functions(*two_way(*SEPARATE))

    def refused(pattern, replacement, *phrases):
        changed, count = re.subn(pattern, replacement, source, count=1)
        assert count
        harness.compile_kernel(changed).fails(None, *phrases)

    refused("dir_mask = 3", "dir_mask = 3, slot_num = 2", "must agree", "slot_num = 4", "this one has 2")
    refused('"down", peer', '"dwon", peer', 'no function @k_vector that reserves a buffer called "dwon"')
    refused(r"id = 3, split", "id = 2, split", "needs an earlier aic_initialize_pipe with id 2")
    refused("aic_initialize", "aiv_initialize", "is for the vector core, but stands in cube code")
    refused("dir_mask = 3", "dir_mask = 2", "with dir_mask = 2 that core only pops")
    refused("slot_size = 1024", "slot_size = 512", "needs a slot of 1024 bytes, but slot_size is 512")
    refused(", v2c_consumer_buf = %up : i32", "", "takes 2 local addresses")
    refused("gm_slot_buffer", "gm_buffer", "cannot take gm_buffer")
    refused(
        r"(%down = pto.reserve_buffer.*\n)",
        r"\1" + DOWN.replace("%down", "%again"),
        'already reserves a buffer called "down"',
    )
    refused(r'"down", size = 4096', '"down", size = 190000', "out of UB", "190000 bytes in a row")


harness.run_tests(globals())
