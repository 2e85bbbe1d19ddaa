# RUN: python %s
"""A long run says on a terminal how far it is, and says nothing in a log."""

import os
import pty
import re
import subprocess
import tempfile

from harness import run_tests

LONG = """
!tile = !pto.tile_buf<vec, 8x8xf32>
func.func @k(%n: index) attributes {pto.entry, pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %tile = pto.alloc_tile : !tile
  scf.for %i = %c0 to %n step %c1 {
    pto.texpands ins(%one : f32) outs(%tile : !tile)
    pto.barrier <PIPE_V>
  }
  return
}"""


def shows_progress(activity, command, *options):
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as kernel, tempfile.TemporaryFile() as log:
        kernel.write(LONG)
        kernel.flush()
        words = ["sluice", command, kernel.name, *options, "--blocks", "3", f"n={10**9}", f"--max-steps={5 * 10**10}"]
        screen, terminal = pty.openpty()
        runs = [subprocess.Popen(words, stderr=log), subprocess.Popen(words, stderr=terminal)]
        os.close(terminal)
        try:
            shown = b""
            while shown.count(b"\r\x1b[K") < 3:
                shown += os.read(screen, 4096)
                assert b"\n" not in shown, shown
        finally:
            for run in runs:
                run.kill()
                run.wait()
        lines = shown.decode().split("\r\x1b[K")[1:3]
        cycles = [int(re.fullmatch(rf"{activity} block 1 of 3, at cycle (\d+)", line)[1]) for line in lines]
        assert 0 < cycles[0] < cycles[1], lines
        assert os.fstat(log.fileno()).st_size == 0


def test_the_check_of_the_source():
    shows_progress("checking the source in", "check")


def test_a_run():
    shows_progress("simulating", "run", "--as-written")


run_tests(globals())
