# RUN: python %s
"""The rules of the ops that have operands of several kinds. Each line breaks one."""

import re
import subprocess

TYPES = {
    "tile": "vec, 16x64xf32",
    "other": "vec, 16x64xf32",
    "ints": "vec, 16x64xi32",
    "bytes": "vec, 16x64xi8",
    "row": "vec, 1x64xi32",
    "small": "vec, 1x8xf32",
    "half": "vec, 16x32xf32",
    "turned": "vec, 64x16xf32",
    "column": "vec, 16x1xf32, blayout=col_major",
    "mat": "mat, 32x64xf16, blayout=col_major, slayout=row_major",
    "acc": "acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024",
    "scales": "scaling, 1x16xui64",
}
TYPES = {name: f"!pto.tile_buf<{text}>" for name, text in TYPES.items()}
TYPES |= {"x": "f32", "n": "i32", "scale": "i64", "p": "!pto.ptr<f32>", "view": "!pto.partition_tensor_view<16x64xf32>"}
CONSTANTS = {"c0": 0, "c24": 24, "c1024": 1024}
SYMMETRIC, EVERY_OTHER = "{quant_type = #pto<quant_type INT8_SYM>}", "{maskPattern = #pto.mask_pattern<P0101>}"

# An op, its inputs, its output and options; or a line of IR. Then words of the error.
CASES = [
    ("tci n ints", "fills a tile of one row"),
    ("tci n small row", "scratch tile of 768 bytes, not 32"),
    ("tcmps ints n bytes {cmpMode = #pto<cmp lt>}", "only with eq or ne"),
    ("tcmps tile x other", "needs a mask of i8 or ui8"),
    ("tsel bytes tile half other", "one type for its second and third inputs"),
    ("tgather tile other other", "indices of i32 or ui32"),
    ("tgather tile ints tile", "cannot work in place"),
    (f"tgather tile other {EVERY_OTHER}", "they are 64 and 128"),
    ("ttrans tile other", "output of at least 64x16"),
    ("ttrans tile small turned", "scratch tile of 4096 bytes"),
    ("tfillpad tile other", "pad=1"),
    ("tconcat tile half other", "output of 96 columns"),
    (f"tquant ints column bytes {SYMMETRIC}", "needs f32"),
    (f"tquant tile half bytes {SYMMETRIC}", "needs a column"),
    ("tquant tile column column bytes {quant_type = #pto<quant_type INT8_ASYM>}", "ui8 for INT8_ASYM"),
    ("tdequant bytes column half tile", "one type for its scale and its offset"),
    ("tdequant ints column column tile", "supports i8, i16"),
    ("tdivs x tile tile", "cannot work in place"),
    ("trowexpandadd tile column small other", "scratch tile of 512 bytes"),
    ("tcolsum tile small small {isBinary = true}", "scratch tile of 8x64"),
    ("tinsert tile c0 c0 other", "only from acc to mat"),
    ("tinsert acc c24 c0 mat", "writes 16 rows from row 24"),
    ("tstore tile scale view", "only for a store from the accumulator"),
    ("tstore acc scale view", "scales 'f32' to i8, ui8"),
    ("tstore acc scales view", "scaling tile of 64"),
    ("tsetval c1024 x tile", "element 1024 of a tile that has 1024"),
    ("tsetval c0 n tile", "scalar of 'i32' for elements of 'f32'"),
    ("tsetval c0 x acc", "only vec tiles"),
    ("%y = pto.load_scalar %p[%c0] : !p -> i32", "scalar of 'i32'"),
    ("pto.set_validshape %tile, %c0, %c0 : !tile", "exactly when that valid extent of its type is '?'"),
    (f'pto.tgather ins(%tile, {EVERY_OTHER} : !tile, "col") outs(%half : !half)', 'only along each "row"'),
    ("pto.cmo.cacheinvalid all #pto.address_space<vec>", "the only memory that is cached"),
    ('pto.set_flag["PIPE_Q", "PIPE_V", "EVENT_ID0"]', 'no pipe called "PIPE_Q"'),
    ("pto.trowsun ins(%tile : !tile) outs(%column : !column)", "the nearest op is pto.trowsum"),
    ("pto.add ins(%tile, %tile : !tile, !tile) outs(%tile : !tile)", "the nearest op is pto.tadd"),
    ("pto.section.vec {}", "the nearest op is pto.section.vector"),
    ("%narrow = pto.alloc_tile : !pto.tile_buf<vec, 16x1xf32>", "needs blayout=col_major for a tile of one column"),
    ("pto.comm.twait(%view, %n : !view, i32)", "'pto.comm.twait' is not supported"),
    ("pto.initialize_l2l_pipe {dir_mask = 1}(%n : i32) -> !pto.pipe", "can overwrite unread slots"),
]


def spell(case):
    if "pto." in case.partition("{")[0]:
        return case
    words, brace, options = case.partition("{")
    name, *ins, out = words.split()
    operands = f"{', '.join('%' + each for each in ins)} : {', '.join('!' + each for each in ins)}"
    return f"pto.{name} ins({operands}) outs(%{out} : !{out}) {brace}{options}"


aliases = "".join(f"!{name} = {kind}\n" for name, kind in (TYPES | dict.fromkeys(CONSTANTS, "index")).items())
constants = "".join(f"%{name} = arith.constant {value} : index\n" for name, value in CONSTANTS.items())
header = f"{aliases}func.func @kernel({', '.join(f'%{name}: !{name}' for name in TYPES)}) {{\n{constants}"
for case, words in CASES:
    source = f"{header}{spell(case)}\nreturn\n}}"
    done = subprocess.run(["sluice-opt"], input=source, capture_output=True, text=True)
    place = f":{header.count(chr(10)) + 1}:"
    assert done.returncode == 1 and re.search(f"{place}.*error: .*{re.escape(words)}", done.stderr), (case, done.stderr)
