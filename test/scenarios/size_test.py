# RUN: python %s
"""Long and deeply nested kernels compile, and the C++ stays readable."""

import re

from harness import run_tests
from kit import Kernel, X, alloc, load, loop, op, section, send, square, store, take

FIFO = ["@rows vector -> vector depth 2 : !vec"]


def test_unrolled_matmul():
    def step(k):
        return [alloc(f"m{k}", type="mat"), load(f"m{k}", k % 48, "mat"), square("sum", f"m{k}", adds=k > 0)]

    kernel = Kernel(alloc("sum", type="acc"), [step(k) for k in range(240)], store("sum", 0, "acc"))
    assert kernel.text.count("\n") > 2000
    kernel.compute([5 * (X @ X).sum(0)])


def test_chain_of_branches_that_carry_a_scalar():
    links = 200
    chain = [
        f"""%odd{k} = arith.andi %s{k}, %c1 : index
        %is_odd{k} = arith.cmpi eq, %odd{k}, %c1 : index
        %s{k + 1} = scf.if %is_odd{k} -> index {{
          %up = arith.addi %s{k}, %c37 : index
          scf.yield %up : index
        }} else {{
          %down = arith.divui %s{k}, %c2 : index
          scf.yield %down : index
        }}"""
        for k in range(links)
    ]
    chosen = [f"%chosen = arith.remui %s{links}, %c48 : index", load("a", "chosen")]
    body = [chain, chosen, store("a", "i"), f"scf.yield %s{links} : index"]
    state, expected = 5, []
    for _ in range(3):
        for _ in range(links):
            state = state + 37 if state % 2 else state // 2
        expected.append(X[state % 48])
    Kernel(alloc("a"), "%last = scf.for %i = %c0 to %n step %c1 iter_args(%s0 = %c5) -> index {", body, "}").compute(
        expected, n=3
    )


def test_a_stride_at_the_end_of_a_long_chain():
    links = 100000
    steps = ["arith.xori %s{}, %n : index", "arith.addi %s{}, %n : index"]
    chain = [f"%s{k + 1} = {steps[k % 2].format(k)}" for k in range(links)]
    view = f"%far_gm = pto.make_tensor_view %x, shape = [%c16, %c16], strides = [%s{links}, %c1] : !gm"
    product = [alloc("m", type="mat"), load("m", 0, "mat", "far"), alloc("sum", type="acc"), square("sum", "m")]
    kernel = Kernel("%s0 = arith.addi %n, %c16 : index", chain, view, product, store("sum", 0, "acc"))
    assert "at most 65535 elements apart" in kernel.call("sluice", "compile").stdout
    kernel.compute([X[0] @ X[0]], n=0)


def copy(tile):
    return [send("rows", "filled", load("filled", tile)), take("rows", "ready", store("ready", tile))]


def test_acquires_in_a_nest_with_a_one_trip_loop():
    Kernel(loop("i", "n", loop("j", 1, loop("k", 3, copy("(i + j) * 3 + k")))), fifos=FIFO).compute(X[:15], n=5)


def test_acquires_in_a_loop_that_carries_a_value():
    body = [copy("at"), "%next = arith.addi %at, %c1 : index", "scf.yield %next : index"]
    header = "%last = scf.for %i = %c0 to %n step %c2 iter_args(%at = %c0) -> index {"
    Kernel(header, body, "}", fifos=FIFO).compute(X[:5], n=9)


def test_names_and_reasons_reach_the_cpp():
    cube = [alloc("m", type="mat"), load("m", "i", "mat"), send("rows", "sums", square("sums", "m"), type="acc")]
    use = [op("tadd", "doubled", "ready", "ready", type="half"), store("doubled", "i", "half")]
    vector = [alloc("doubled", type="half"), take("rows", "ready", use, type="half")]
    sections = [section("cube", loop("i", "n", cube)), section("vector", loop("i", "n", vector))]
    kernel = Kernel(sections, fifos=["@rows cube -> vector depth 2 split rows : !acc -> !half"])
    code = kernel.call("sluice", "compile").stdout
    assert re.search(r"TADD\(doubled\w*, ready\w*, ready\w*\)", code), code
    syncs = re.findall(r".*(?:set_flag|wait_flag|pipe_barrier).*", code)
    assert syncs and all("//" in line for line in syncs), code
    assert any("rows" in line for line in syncs) and any("doubled" in line for line in syncs), code


run_tests(globals())
