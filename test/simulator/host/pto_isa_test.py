# RUN: python %s
"""A call for which pto-isa's device code computes something else than it documents is a fault."""

import re

import cpp

HEAD = """#include <pto/pto-inst.hpp>
using namespace pto;
constexpr auto RM = BLayout::RowMajor, CM = BLayout::ColMajor;
template <int R, int C, int VR = R, int VC = C, class T = float, BLayout L = RM>
using Vec = Tile<TileType::Vec, T, R, C, L, VR, VC>;
template <int R, int C, int VR = R, int VC = C>
using Columns = Vec<R, C, VR, VC, float, CM>;
template <TileType M, class T, BLayout L, SLayout S, int VR, int VC, CompactMode P = CompactMode::Null>
using Boxed = Tile<M, T, 32, 32, L, VR, VC, S, M == TileType::Acc ? 1024 : 512, PadValue::Null, P>;
template <int R, int C>
using Rows = GlobalTensor<float, Shape<1, 1, 1, R, C>, Stride<1, 1, 1, DYNAMIC, 1>>;
template <class T, class... Extents>
T at(int address, Extents... extents) {
  T tile(extents...);
  TASSIGN(tile, address);
  return tile;
}
__global__ AICORE void kernel(__gm__ float *x) {
"""
NZ, ZN = "CM, SLayout::RowMajor", "RM, SLayout::ColMajor"
# The tiles `d` and `a`, a call, and what is wrong with it or None.
VECTOR = [
    ("Vec<4, 16>", "", "TLOAD(d, Rows<4, 16>(x, {}, {15}))", "lines that overlap"),
    ("Vec<4, 16>", "", "TLOAD(d, Rows<4, 16>(x, {}, {16}))", None),
    ("Vec<4, 16>", "", "TSTORE(Rows<4, 16>(x + 64, {}, {0}), d)", "lines that overlap"),
    ("Vec<4, 16, 4, 9>", "", "TEXPANDS(d, 1)", "as one run"),
    ("Vec<4, 16, 4, DYNAMIC>, 9", "", "TEXPANDS(d, 1)", None),
    ("Vec<4, 16>", "Vec<4, 16, 4, 8>", "TMOV(d, a)", "copies whole rows"),
    ("Columns<8, 2, 5, 2>", "Columns<8, 2, 5, 2>", "TMOV(d, a)", "as rows"),
    ("Vec<256, 8>", "Vec<1, 8>", "TCOLEXPANDADD(d, d, a)", "in 8 bits"),
    ("Vec<255, 8>", "Vec<1, 8>", "TCOLEXPANDADD(d, d, a)", None),
    ("Vec<2, 2048>", "Vec<1, 2048>", "TCOLEXPANDMUL(d, d, a)", "in 8 bits"),
    ("Vec<473, 8>", "Columns<480, 1, 473, 1>", "TROWEXPANDADD(d, d, a)", "multiple of 240"),
    ("Vec<472, 8>", "Columns<472, 1>", "TROWEXPANDADD(d, d, a)", None),
    ("Vec<2, 16448, 2, 16384>", "", "TADD(d, d, d)", "repeats of a row"),
    ("Vec<4, 128>", "Vec<4, 2048, 4, 128>", "TEXP(d, a)", "a part of each row"),
    ("Vec<1, 8, 1, 8, int32_t>", "", "TSUBS(d, d, 16777217)", "rounds the scalar"),
    ("Vec<1, 8>", "Vec<8, 8, DYNAMIC, 8>, 0", "TCOLSUM(d, a)", "empty reduction"),
    (
        "Tile<TileType::Vec, float, 512, 8, RM, 512, 8, SLayout::NoneBox, 512, PadValue::Zero>",
        "Vec<512, 8, 512, 5>",
        "TFILLPAD(d, a)",
        "510 rows",
    ),
]
CUBE = [
    (f"Boxed<TileType::Mat, float, {NZ}, 32, 32>", "", "TLOAD(d, Rows<32, 32>(x, {}, {0}))", "from 1 to 65535"),
    (f"Boxed<TileType::Mat, float, {NZ}, 32, 32>", "", "TLOAD(d, Rows<32, 32>(x, {}, {1}))", None),
    ("Tile<TileType::Mat, float, 2, 16>", "", "TLOAD(d, Rows<2, 16>(x, {}, {19}))", "whole 32-byte blocks"),
    (
        f"Boxed<TileType::Mat, half, {NZ}, 9, 32>",
        f"Boxed<TileType::Acc, float, {NZ}, 9, 32, CompactMode::Normal>",
        "TMOV(d, a)",
        "is compact",
    ),
    (
        "Boxed<TileType::Left, float, RM, SLayout::RowMajor, 32, 24, CompactMode::Normal>",
        f"Boxed<TileType::Mat, float, {ZN}, 32, 24>",
        "TMOV(d, a)",
        "pads transposed f32",
    ),
]


def declare(name, text, address):
    kind, _, extents = text.rpartition(">")
    return f"auto {name} = at<{kind}>>({address}{extents}); " if text else ""


for calls in VECTOR, CUBE:
    lines = [
        f"{{ {declare('d', d, 0)}{declare('a', a, 32768)}{call}; pipe_barrier(PIPE_ALL); }}" for d, a, call, _ in calls
    ]
    result = cpp.check(HEAD + "\n".join(lines) + "\n}\n")
    found = dict(re.findall(r":(\d+):\d+: error: bounds: \w+ has a form in which pto-isa (.*)", result.stderr))
    for line, (*_, call, problem) in enumerate(calls, HEAD.count("\n") + 1):
        assert problem in found.get(str(line), "") if problem else str(line) not in found, f"{call}\n{result.stderr}"
