# RUN: env PYTHONPATH=%S/Inputs:%S/../support python %s %examples
"""No value or type alias can hide a name that the emitted C++ takes from pto-isa or the compiler."""

import re
import sys
from pathlib import Path

from harness import compile_kernel
from table import CASES, build

sources = [path.read_text() for path in Path(sys.argv[1]).glob("*.mlir")]
with_pipes = [re.sub(r"(create .* split rows)", r'\1 {transport = "pipe"}', source) for source in sources]
sources += [build(selection).source() for selection in CASES.values()]
borrowed = set()
for source in sources + with_pipes:
    for target in "a3", "a5":
        result = compile_kernel(source, "--target", target)
        # Not every FIFO can be a pipe, and A5 lacks some forms.
        assert result.status == 0 or target == "a5" or source not in sources, result.stderr
        code = re.sub(r'//.*|"[^"\n]*"|#include.*', "", result.stdout)
        declared = re.findall(r"using (\w+) =", code) + re.findall(r"(?:[\w>] |\*)(\w+)\(", code.replace("return ", ""))
        borrowed |= set(re.findall(r"(?<![.:\w])([A-Za-z]\w*)(?=::|<\w|\()", code)) - set(declared)
assert {"TLOAD", "TPipe", "set_flag", "set_intra_block", "CmpMode"} <= borrowed

lines = []
for index, name in enumerate(sorted(borrowed)):
    alias = re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()
    lines.insert(0, f"!{alias} = !pto.tile_buf<vec, 1x{8 * index + 8}xf32>")
    lines.append(f"%{name} = pto.alloc_tile : !{alias}\npto.texpands ins(%0 : f32) outs(%{name} : !{alias})")
lines.insert(len(borrowed), "func.func @names(%0: f32) {")
code = compile_kernel("\n".join([*lines, "return }"])).passes().stdout
own = re.findall(r"using (\w+) =", code) + re.findall(r"TEXPANDS\((\w+)", code)
assert len(own) == 2 * len(borrowed)
assert not borrowed & set(own), borrowed & set(own)
