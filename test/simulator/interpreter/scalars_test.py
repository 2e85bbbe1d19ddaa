# RUN: python %s
"""Scalar arithmetic against Python's, control flow, and kernels that never end."""

import itertools
import struct

import numpy as np
from harness import check, run, run_tests
from snippets import kernel, load, loop, position, store

ALLOC = "%a = pto.alloc_tile : !tile\n"


def holds(cases):
    """Each case is (op, operands, operand type, expected value, result type). `op` has a {} for the operands."""
    lines = []
    for n, (op, operands, kind, expected, result) in enumerate(cases):
        lines += [f"%in{n}_{i} = arith.constant {value} : {kind}" for i, value in enumerate(operands)]
        names = ", ".join(f"%in{n}_{i}" for i in range(len(operands)))
        lines += [
            f"%got{n} = arith.{op.format(names)} : {kind}{f' to {result}' if len(operands) == 1 else ''}",
            f"%want{n} = arith.constant {expected} : {result}",
            f"%ok{n} = arith.{'cmpf oeq' if 'f' in result else 'cmpi eq'}, %got{n}, %want{n} : {result}",
            f'cf.assert %ok{n}, "{op.format(operands)} : {kind}"',
        ]
    return check(kernel("\n".join(lines)), "--unlowered")


def test_integers():
    for bits in (8, 64):
        size = 1 << bits

        def toward_zero(a, b):
            return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

        signed = {
            "addi": lambda a, b: a + b,
            "subi": lambda a, b: a - b,
            "muli": lambda a, b: a * b,
            "divsi": toward_zero,
            "remsi": lambda a, b: a - b * toward_zero(a, b),
            "floordivsi": lambda a, b: a // b,
            "ceildivsi": lambda a, b: -(-a // b),
            "andi": lambda a, b: a & b,
            "ori": lambda a, b: a | b,
            "xori": lambda a, b: a ^ b,
            "minsi": min,
            "maxsi": max,
        }
        unsigned = {"divui": signed["floordivsi"], "remui": lambda a, b: a % b, "ceildivui": signed["ceildivsi"]}
        unsigned |= {"minui": min, "maxui": max}
        kind, cases = f"i{bits}", []
        for a, b in itertools.product((-size // 2, -7, -1, 2, 7, size // 2 - 1), repeat=2):
            results = {name: function(a, b) for name, function in signed.items()}
            results |= {name: function(a % size, b % size) for name, function in unsigned.items()}
            if 0 <= b < bits:
                results |= {"shli": a << b, "shrsi": a >> b, "shrui": a % size >> b}
            cases += [(name + " {}", (a, b), kind, value % size, kind) for name, value in results.items()]
            for name, value in (("slt", a < b), ("ult", a % size < b % size), ("uge", a % size >= b % size)):
                cases.append((f"cmpi {name}, {{}}", (a, b), kind, int(value), "i1"))
        holds(cases).passes()
    holds([("addi {}", (1, 1), "i8", 3, "i8")]).fails("argument", "cf.assert fails: addi")


def test_casts_and_floats():
    holds(
        [
            ("extsi {}", [-3], "i8", -3, "i32"),
            ("extui {}", [-3], "i8", 253, "i32"),
            ("extui {}", [1], "i1", 1, "i32"),
            ("trunci {}", [0x1F0], "i32", -16, "i8"),
            ("index_cast {}", [-3], "i32", -3, "index"),
            ("index_castui {}", [-3], "i32", 2**32 - 3, "index"),
            ("sitofp {}", [-(2**24) - 1], "i32", -(2.0**24), "f32"),
            ("uitofp {}", [-1], "i8", 255.0, "f16"),
            ("fptosi {}", [-2.75], "f32", -2, "i16"),
            ("fptoui {}", [200.5], "f32", 200, "i8"),
            ("truncf {}", [2049.0], "f32", 2048.0, "f16"),
            ("bitcast {}", [-1.5], "f32", struct.unpack("i", struct.pack("f", -1.5))[0], "i32"),
            ("bitcast {}", [0x3C00], "i16", 1.0, "f16"),
            ("addf {}", [256.0, 1.0], "bf16", 256.0, "bf16"),
            ("divf {}", [1.0, 3.0], "f32", float(np.float32(1) / np.float32(3)), "f32"),
            ("maximumf {}", [1.0, -3.0], "f32", 1.0, "f32"),
            ("cmpf olt, {}", [1.0, -3.0], "f32", 0, "i1"),
        ]
    ).passes()


def test_division_by_zero():
    check(kernel("%q = arith.divui %c1, %n : index", ", %n: index"), n=0).fails("arithmetic", "by zero", at="divui")


def test_control_flow():
    # Swaps two values n times, counts down in a while loop, and calls a function from two places.
    double = "func.func private @double(%v: index) -> index {\n%r = arith.addi %v, %v : index\nreturn %r : index\n}"
    body = f"""%p, %q = scf.for %i = %c0 to %n step %c1 iter_args(%u = %c1, %v = %c2) -> (index, index) {{
          scf.yield %v, %u : index, index
        }}
        %w = scf.while (%k = %c20) : (index) -> index {{
          %more = arith.cmpi ugt, %k, %c6 : index
          scf.condition(%more) %k : index
        }} do {{
        ^bb0(%k: index):
          %less = arith.subi %k, %c5 : index
          scf.yield %less : index
        }}
        %picked = scf.index_switch %n -> index
        case 3 {{ scf.yield %c10 : index }}
        default {{ scf.yield %c30 : index }}
        %p2 = func.call @double(%p) : (index) -> index
        %w2 = func.call @double(%w) : (index) -> index
        {ALLOC}"""
    for place, name in enumerate(("p", "q", "w", "picked", "p2", "w2")):
        body += load("a", f"%{name}") + store("a", f"%c{place}")
    x = np.repeat(np.arange(64, dtype=np.float32), 16 * 64)
    for n, expected in ((0, [1, 2, 5, 30, 2, 10]), (3, [2, 1, 5, 10, 4, 10])):
        out = run(kernel(body, ", %n: index", double), "--unlowered", x=x, n=n, save=["out"]).passes()["out"]
        assert out[:96:16, 0].tolist() == expected, out[:96:16, 0]


def test_kernel_kind_functions():
    def function(kind, body):
        inner = kernel(position("lane", "subblock") + body).split("func.func @kernel")[1]
        return f"func.func @k_{kind}" + inner.replace("pto.entry", f"pto.kernel_kind = #pto.kernel_kind<{kind}>")

    source = kernel("").split("func.func")[0] + function("vector", ALLOC + load("a", "%lane") + store("a", "%lane"))
    source += function("cube", "%m = pto.alloc_tile : !mat\n" + load("m", kind="!mat"))
    x = np.arange(1024 * 64, dtype=np.float32).reshape(1024, 64)
    result = run(source, "--unlowered", x=x, save=["out"]).passes()
    assert np.array_equal(result["out"][:32], x[:32])
    assert {pipe["core"] for pipe in result.report["pipes"]} == {"cube", "vector 0", "vector 1"}


def test_kernels_that_never_end():
    def forever(step):
        return kernel(f"""scf.while (%k = %c1) : (index) -> index {{
              %more = arith.cmpi ne, %k, %c0 : index
              scf.condition(%more) %k : index
            }} do {{
            ^bb0(%k: index):
              %next = arith.addi %k, {step} : index
              scf.yield %next : index
            }}""")

    check(forever("%c0")).fails("limit", "no longer change", at="scf.while")
    check(forever("%c2"), "--max-steps", 100000).fails("limit", "past 100000 steps", "--max-steps")
    check(kernel(loop("%n", ""), ", %n: index"), n=2**62).fails("limit", at="scf.for")
    stepped = kernel("scf.for %i = %c0 to %c1 step %n {\n}", ", %n: index")
    check(stepped, n=0).fails("limit", "its step is 0")


run_tests(globals())
