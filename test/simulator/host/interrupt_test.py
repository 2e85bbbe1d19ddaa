# RUN: python %s
"""An interrupt while the compiler runs ends the command, and leaves no temporary folder."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "tmp").mkdir()
    (folder / "kernel.cpp").write_text("__global__ AICORE void kernel() {}\n")
    # The stand-in for the compiler interrupts the command that started it.
    compiler = folder / "compiler"
    compiler.write_text('#!/bin/sh\nkill -INT "$PPID"\n')
    compiler.chmod(0o755)
    done = subprocess.run(
        ["sluice", "check", folder / "kernel.cpp"],
        env={**os.environ, "CXX": str(compiler), "TMPDIR": str(folder / "tmp")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        check=False,
    )
    assert done.returncode == -signal.SIGINT, done.returncode
    assert not list((folder / "tmp").iterdir())
