# RUN: env PYTHONPATH=%S/Inputs:%S/../support python %s %S/../../docs/reference/pto.md
"""Runs the table of ops against numpy: before lowering, after it, and as each back end emits it."""

import re
import sys
from pathlib import Path

from harness import compile_kernel
from table import CASES, build

NOT_IN_PTOAS = {
    "fill i8": "on 8-bit elements",
    "fill ui8": "on 8-bit elements",
    "copy_scalar ui16": "'i16', not to 'ui16'",
}

tested = set()
for group, selection in CASES.items():
    print(group, len(selection), flush=True)
    kernel = build(selection)
    tested |= set(re.findall(r"pto\.[\w.]+", kernel.source()))
    for options in ["--unlowered"], [], ["--emit", "pto-cpp"]:
        kernel.run(*options)
    build([case for case in selection if case[0] not in NOT_IN_PTOAS]).run("--emit", "pto")
    for case in selection:
        if reason := NOT_IN_PTOAS.get(case[0]):
            compile_kernel(build([case]).source(), "--emit", "pto").fails(None, reason)

listed = set(
    re.findall(r"^\| `(pto\.[\w.]+)`", Path(sys.argv[1]).read_text().partition("## Tile ops")[2], re.MULTILINE)
)
assert listed and listed <= tested, f"the table lacks {listed - tested}"
