# RUN: python %s
"""The plan of local memory: what may share bytes, what fits, and what is said when it does not."""

from harness import run_tests
from kit import Kernel, X, alloc, corner, load, loop, op, section, send, square, store, take

USABLE = 184 * 1024 - 256


def test_value_from_before_a_loop_outlives_its_last_use_in_the_body():
    body = [load("a", "i + 1"), op("tadd", "a", "a", "kept"), op("tmul", "late", "a", "a"), store("late", "i")]
    kernel = Kernel(alloc("kept", "a", "late"), load("kept", 0), loop("i", "n", body))
    kernel.compute((X[1:6] + X[0]) ** 2, n=5)
    assert len({kernel.call("sluice", "compile").stdout for _ in range(4)}) == 1


def test_only_the_local_slots_of_a_deep_ring_are_charged():
    # Twelve of these would be twice UB.
    acc = "!pto.tile_buf<acc, 128x128xf32, blayout=col_major, slayout=row_major, fractal=1024>"
    half = "!pto.tile_buf<vec, 64x128xf32>"
    depths = "{producer_depth = 1 : i32, consumer_depth = 2 : i32}"
    wide = f"@wide cube -> vector depth 12 split rows {depths} : {acc} -> {half}"
    unused = (
        [
            f"%w = objectfifo.acquire @wide (Produce, 1) : {acc}",
            "objectfifo.release @wide (Produce, 1)",
        ],
        [f"%w = objectfifo.acquire @wide (Consume, 1) : {half}", "objectfifo.release @wide (Consume, 1)"],
    )
    cube = [alloc("m", type="mat"), load("m", "i", "mat"), send("f", "c", square("c", "m"), type="acc"), unused[0]]
    vector = [take("f", "h", store("h", "i", "half"), type="half"), unused[1]]
    fifos = ["@f cube -> vector depth 12 split rows : !acc -> !half", wide]
    kernel = Kernel(section("cube", loop("i", "n", cube)), section("vector", loop("i", "n", vector)), fifos=fifos)
    kernel.compute(X[:14] @ X[:14], n=14)


def test_unrolled_steps_take_the_room_of_one():
    steps = [[corner(f"a{i}", 2048), load(f"a{i}", i), store(f"a{i}", i)] for i in range(20)]
    Kernel(steps).compute(X[:20])


def test_one_block_too_many():
    def kernel(rows):
        narrow = f"!pto.tile_buf<vec, {rows}x8xf32>"
        fill = f"pto.texpands ins(%zero : f32) outs(%rest : {narrow})"
        body = [send("f", "p", load("p", 0)), take("f", "q", op("tadd", "q", "q", "a"), store("q", 0))]
        rest = ["%zero = arith.constant 0.0 : f32", f"%rest = pto.alloc_tile : {narrow}", fill]
        again = f"pto.tabs ins(%rest : {narrow}) outs(%rest : {narrow})"
        return Kernel(
            rest, alloc("a"), load("a", 1), loop("i", "n", body), again, fifos=["@f vector -> vector depth 3 : !vec"]
        )

    rows = (USABLE - 4 * 1024) // 32
    kernel(rows).compute([X[0] + X[1]], n=4)
    kernel(rows + 1).refuse(
        f"out of UB .* {USABLE + 32} bytes are needed at once, and {USABLE} are available",
        f"%rest takes {32 * (rows + 1)} bytes",
        "%f_p.* takes 3072 bytes at depth 3",
        "%a takes 1024 bytes",
    )


run_tests(globals())
