"""What `sluice compile` does to its output files."""

# RUN: rm -rf %t && mkdir %t && cd %t && python %s

import os
import subprocess
from pathlib import Path

GOOD = """func.func @k() attributes {pto.entry, pto.kernel_kind = #pto.kernel_kind<vector>} {
  pto.barrier <PIPE_V>
  return
}"""
UNPRINTABLE = """%rounded = arith.truncf %x downward : f32 to f16
  %is_number = arith.cmpf oeq, %rounded, %rounded : f16
  cf.assert %is_number, "a number"
"""


def compile_kernel(*arguments, status=0):
    result = subprocess.run(["sluice", "compile", *arguments], capture_output=True, text=True, check=False)
    assert result.returncode == status, (arguments, result)
    return result


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


Path("good.pto").write_text(GOOD)
Path("unparsable.pto").write_text(GOOD[:-1])
Path("unprintable.pto").write_text(GOOD.replace("@k()", "@k(%x: f32)").replace("pto.barrier <PIPE_V>", UNPRINTABLE))
Path("folder").mkdir()

compile_kernel("good.pto", "-o", "k.cpp", "--header", "k.h")
assert Path("k.cpp").read_text() == compile_kernel("good.pto").stdout
assert "int k_launch(" in Path("k.h").read_text()
assert "for ptoas 0.27" in compile_kernel("good.pto", "--emit", "pto", "--ptoas-version", "0.27").stdout

Path("k.cpp").write_text("earlier code")
Path("k.h").write_text("earlier header")
before = contents()
for arguments, status, message in [
    ("unparsable.pto -o k.cpp --header k.h", 1, "unparsable.pto:"),
    ("unprintable.pto -o k.cpp --header k.h", 1, "has no form in C++"),
    ("good.pto -o k.cpp --header missing/k.h", 1, "missing/k.h"),
    ("good.pto -o missing/k.cpp --header k.h", 1, "missing/k.cpp"),
    ("good.pto -o folder --header k.h", 1, "folder"),
    ("good.pto -o k.cpp --header folder", 1, "folder"),
    ("good.pto -o ./good.pto", 2, "would overwrite the kernel's source"),
    ("good.pto -o new.cpp --header ./new.cpp", 2, "two outputs would go to"),
    ("good.pto --emit pto --header k.h", 2, "needs a launcher"),
    ("good.pto --ptoas-version 0.27", 2, "needs --emit pto"),
]:
    complaint = compile_kernel(*arguments.split(), status=status).stderr
    assert message in complaint, complaint
    assert contents() == before, arguments

# An output that is a link stays one.
Path("link.cpp").symlink_to("k.cpp")
compile_kernel("good.pto", "-o", "link.cpp")
assert Path("link.cpp").is_symlink()
assert "k_launch" in Path("k.cpp").read_text()

# So does a pipe.
os.mkfifo("pipe")
reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
compile_kernel("good.pto", "-o", "pipe")
assert b"k_launch" in os.read(reader, 1 << 16)
