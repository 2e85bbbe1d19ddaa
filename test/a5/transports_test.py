# RUN: python %s
"""FIFOs between the cores on A5, through GM and on the direct paths."""

import re

import harness
import numpy as np
from reference import EXAMPLES

A5 = ("--target", "a5")
TRIPS = 7
SHAPES = {"rows": (16, 32), "cols": (32, 16), "": (32, 32)}


def kernel(split="rows", options="", element="f32", work="WORK"):
    """out[i] = (x[i] x[i] + the core's number)^2, by a round trip. `work` may put the addition under a condition."""
    rows, cols = SHAPES[split]
    clauses = f"{'split ' + split if split else ''} {options}"
    add = f"pto.tadds ins(%got, %number : !part, {element}) outs(%reply : !part)"
    return f"""
!mat = !pto.tile_buf<mat, 32x32x{element}, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 32x32x{element}, slayout=row_major>
!right = !pto.tile_buf<right, 32x32x{element}, slayout=col_major>
!acc = !pto.tile_buf<acc, 32x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!part = !pto.tile_buf<vec, {rows}x{cols}x{element}>
!in = !pto.partition_tensor_view<32x32x{element}>
!out = !pto.partition_tensor_view<32x32xf32>
objectfifo.create @down cube -> vector {clauses} : !acc -> !part
objectfifo.create @up vector -> cube {clauses} : !part -> !mat

func.func private @square(%m: !mat, %product: !acc) {{
  %l = pto.alloc_tile : !left
  %r = pto.alloc_tile : !right
  pto.tmov ins(%m : !mat) outs(%l : !left)
  pto.tmov ins(%m : !mat) outs(%r : !right)
  pto.tmatmul ins(%l, %r : !left, !right) outs(%product : !acc)
  return
}}

func.func @trip(%x: !pto.ptr<{element}>, %out: !pto.ptr<f32>, %n: index) attributes {{pto.entry}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %rows = arith.constant {32 * TRIPS} : index
  pto.section.cube {{
    %x_gm = pto.make_tensor_view %x, shape = [%rows, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?x{element}>
    %out_gm = pto.make_tensor_view %out, shape = [%rows, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf32>
    scf.for %i = %c0 to %n step %c1 {{
      %row = arith.muli %i, %c32 : index
      %m = pto.alloc_tile : !mat
      %src = pto.partition_view %x_gm, offsets = [%row, %c0], sizes = [%c32, %c32]
          : !pto.tensor_view<?x?x{element}> -> !in
      pto.tload ins(%src : !in) outs(%m : !mat)
      %first = objectfifo.acquire @down (Produce, 1) : !acc
      func.call @square(%m, %first) : (!mat, !acc) -> ()
      objectfifo.release @down (Produce, 1)
      %second = pto.alloc_tile : !acc
      %back = objectfifo.acquire @up (Consume, 1) : !mat
      func.call @square(%back, %second) : (!mat, !acc) -> ()
      objectfifo.release @up (Consume, 1)
      %dst = pto.partition_view %out_gm, offsets = [%row, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf32> -> !out
      pto.tstore ins(%second : !acc) outs(%dst : !out)
    }}
  }}
  pto.section.vector {{
    %core = pto.get_subblock_idx
    %zero = arith.constant 0 : i64
    %is_first = arith.cmpi eq, %core, %zero : i64
    %narrow = arith.trunci %core : i64 to i32
    %number = arith.sitofp %narrow : i32 to {element}
    scf.for %i = %c0 to %n step %c1 {{
      %got = objectfifo.acquire @down (Consume, 1) : !part
      %reply = objectfifo.acquire @up (Produce, 1) : !part
      {work.replace("WORK", add)}
      objectfifo.release @up (Produce, 1)
      objectfifo.release @down (Consume, 1)
    }}
  }}
  return
}}
"""


def transport(name, more=""):
    return f'{{transport = "{name}"{more}}}'


def verify(source, split, *options, n=TRIPS, dtype=np.float32):
    x = np.random.default_rng(n).integers(-2, 3, (TRIPS, 32, 32)).astype(dtype)
    middle = x.astype(np.float32) @ x.astype(np.float32)
    middle[:, 16:] += split == "rows"
    middle[:, :, 16:] += split == "cols"
    middle[n:] = 0
    out = np.zeros(x.shape, np.float32)
    result = harness.run(source, *A5, *options, save=["out"], x=x, out=out, n=n).passes()
    np.testing.assert_array_equal(result["out"].reshape(x.shape), middle @ middle)
    return result


def lower(source, *options):
    return harness.compile_kernel(source, *A5, "--emit", "pto", *options).passes().stdout


def test_each_core_gets_its_own_part_on_either_transport():
    for name in ("flags", "direct"):
        for split in SHAPES:
            source = kernel(split, transport(name))
            assert ("pto.workspace" in lower(source)) == (name == "flags")
            for n in (0, 1, TRIPS):
                verify(source, split, "--require-proof", n=n)


def test_direct_copies_as_cpp():
    for split in SHAPES:
        verify(kernel(split, transport("direct")), split, "--emit", "pto-cpp")


def test_stated_depths_and_batches():
    for options in ("depth 1", "depth 15"):
        verify(kernel("rows", f"{options} {transport('direct')}"), "rows")
    for options in ("", "depth 2"):
        verify(kernel("rows", f"{options} {transport('direct', ', batch = 3 : i32')}"), "rows")


def test_an_unsplit_object_is_converted_on_its_way():
    verify(kernel("", transport("direct"), "f16"), "", dtype=np.float16)


def second_core_ids(lowered):
    return {int(number) for number in re.findall(r"_intra_block <\w+>, (\d+)", lowered) if int(number) >= 16}


def test_nothing_waits_for_a_core_that_has_no_work():
    for name in ("flags", "direct"):
        # Core 1 sends nothing through an unsplit FIFO, so only the two flags of @down reach it.
        assert len(second_core_ids(lower(kernel("", transport(name))))) == 2
        idle = kernel("", transport(name), work="scf.if %is_first { WORK }")
        assert not second_core_ids(lower(idle))
        verify(idle, "")


def test_a_release_on_one_core_is_refused():
    release = "objectfifo.release @down (Consume, 1)"
    source = kernel().replace(release, f"scf.if %is_first {{ {release} }}")
    result = harness.compile_kernel(source, *A5)
    assert result.status == 1 and "@down" in result.stderr and "vector core 1" in result.stderr, result.stderr


def test_the_estimate_for_a_window_is_near_the_modelled_time():
    source = EXAMPLES["window_sum"].path.read_text()
    through_gm = source.replace("split rows :", 'split rows {transport = "flags"} :')
    direct, flags = (harness.run(each, *A5, n=34, rows=128).passes() for each in (source, through_gm))
    estimate = int(re.search(r"estimated time is (\d+)%", direct.stderr)[1])
    assert abs(estimate - 100 * direct.report["cycles"] / flags.report["cycles"]) < 15, direct.stderr


def test_the_choice_has_a_reason():
    assert "@down goes direct: it fits" in harness.compile_kernel(kernel(), *A5).passes().stderr
    converting = verify(kernel(element="f16"), "rows", dtype=np.float16)
    assert "@down goes through GM: the copy cannot convert 'f32' to 'f16' while it splits" in converting.stderr
    crowded = kernel(options="depth 15").replace("%core =", f"{BALLAST}\n%core =")
    crowded = crowded.replace("    }\n  }\n  return", f"    }}\n{USE_BALLAST}\n  }}\n  return")
    assert "@down goes through GM: the rings would not fit in UB" in verify(crowded, "rows").stderr


BALLAST = """%ballast = pto.alloc_tile : !pto.tile_buf<vec, 224x256xf32>
%one = arith.constant 1.0 : f32
pto.texpands ins(%one : f32) outs(%ballast : !pto.tile_buf<vec, 224x256xf32>)"""
USE_BALLAST = (
    "pto.tabs ins(%ballast : !pto.tile_buf<vec, 224x256xf32>) outs(%ballast : !pto.tile_buf<vec, 224x256xf32>)"
)


def test_a_transport_that_cannot_work_is_refused():
    def refuse(source, *phrases, target=A5):
        harness.compile_kernel(source, *target).fails(None, *phrases, at="objectfifo.create @down")

    refuse(kernel("rows", transport("direct"), "f16"), "@down cannot be direct", "cannot convert")
    gelu = EXAMPLES["matmul_bias_gelu"].path.read_text()
    ragged = re.sub(r"(objectfifo.create @product [^:]*):", rf"\1{transport('direct')} :", gelu)
    harness.compile_kernel(ragged, *A5).fails(None, "@product cannot be direct", "ragged")
    refuse(kernel("rows", transport("direct")), "cannot be direct on a3", target=())
    refuse(kernel("rows", transport("pipe")), "cannot be a pipe on a5", "overwrite")


def without(lowered, pattern):
    broken, count = re.subn(f".*{pattern}.*\n", "", lowered)
    assert count
    return broken


def check(lowered):
    return harness.check(lowered, "--as-written", n=TRIPS)


def test_the_checker_follows_each_core_and_each_pipe():
    lowered = lower(kernel("rows", f"depth 2 {transport('direct')}"))
    check(lowered).passes()
    check(without(lowered, r"set_intra_block <PIPE_FIX>, 16")).fails("deadlock", "vector core 1")
    # Without its flag for free slots, the cube core overwrites what vector core 1 reads.
    assert "race" in check(without(lowered, r"wait_intra_block <PIPE_FIX>, 17")).kinds
    # A wait holds only the pipe that it names.
    assert "race" in check(lowered.replace("wait_intra_block <PIPE_V>", "wait_intra_block <PIPE_MTE2>")).kinds
    check(lowered.replace("wait_intra_block <PIPE_V>", "wait_intra_block <PIPE_S>")).passes()
    check(lowered.replace('"a5"', '"a3"')).fails(None, "does not exist on a3")


def test_each_ptoas_gets_its_spelling():
    source = kernel("rows", transport("direct"))
    assert re.search(r"tile_buf<left, 32x32xf32, blayout=col_major", lower(source))
    old = lower(source, "--ptoas-version", "0.27")
    # It signals only from FIX and MTE3, and adds the set for vector core 1 itself.
    assert "intra_block" not in old and "sync.wait <PIPE_FIX>, 17" in old
    sets = set(re.findall(r"sync.set <(\w+)>, (\d+)", old))
    assert sets == {("PIPE_FIX", "0"), ("PIPE_MTE3", "1"), ("PIPE_MTE3", "2"), ("PIPE_FIX", "3")}, old


harness.run_tests(globals())
