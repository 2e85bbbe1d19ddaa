# RUN: env PYTHONPATH=%S/Inputs:%S/../support python %s
"""The ops that are rewritten for ptoas 0.27 still give numpy's results."""

from harness import compile_kernel
from table import CASES, build, copy_element, count, gather_pattern, quantize, reduce_rows, select, store_scaled

BY_NAME = {case[0]: case for group in CASES.values() for case in group}
REFUSED = {
    "with_scalar max i32": "on integers",
    "round_to_nearest i8 f16": "between tiles of different shapes",
    "fill bf16": "on bf16",
    "store_scaled ('f16', 'ui8') scalar": "that scales into ui8",
}


def cases_of(*functions):
    return [case for name, case in BY_NAME.items() if case[1] in functions and name not in REFUSED]


for selection, present, absent in [
    (cases_of(count, gather_pattern, quantize), ["pto.tci", "maskPattern"], ["pto.tquant", '"row"', ") {descending"]),
    (cases_of(store_scaled), ["pto.tstore_fp"], [" fp "]),
    ([BY_NAME["move_and_extract f32"]], ["pto.tmov"], ["pto.textract"]),
    (cases_of(copy_element, reduce_rows, select), ["pto.trowmin"], []),
]:
    kernel = build(selection)
    text = compile_kernel(kernel.source(), "--emit", "pto", "--ptoas-version", "0.27").passes().stdout
    assert all(words in text for words in present) and not any(words in text for words in absent), text
    kernel.run("--as-written", source=text)

for name, reason in REFUSED.items():
    result = compile_kernel(build([BY_NAME[name]]).source(), "--emit", "pto", "--ptoas-version", "0.27")
    result.fails(None, f"{reason} is not in ptoas 0.27")
