"""Talks to `sluice-trials` (Driver.cpp), and starts it again if it crashes or hangs."""

import re
import select
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

PROGRAM = shutil.which("sluice-trials") or Path(__file__).parents[2] / "bazel-bin/test/random/sluice-trials"
#: Far beyond what any kernel needs; it only turns a hang into a report.
PATIENCE_SECONDS = 120


class Reply(NamedTuple):
    #: The first stage that failed, or "fine".
    stage: str
    log: str

    @property
    def first_error(self):
        """Its kind or its first words, without names and numbers, so that it stays the same as a kernel shrinks."""
        error = re.search(r"error: ([^:\n]*)", self.log)
        return " ".join(re.sub(r"[%@][\w.]+|\d+", "_", error[1]).split()[:4]) if error else ""


class Driver:
    def __init__(self, target="a3"):
        self._target, self._process = target, None

    def ask(self, action, text, launch="--blocks 1"):
        if not self._process:
            self._process = subprocess.Popen([PROGRAM], stdin=-1, stdout=-1, stderr=-1)
        process = self._process
        request = f"{action} {len(text)} {self._target} {launch.removeprefix('--blocks ')}"
        process.stdin.write(f"{request}\n{text}".encode())
        process.stdin.flush()
        answers = bool(select.select([process.stdout], [], [], PATIENCE_SECONDS)[0])
        if answers and (header := process.stdout.readline().decode().split()):
            return Reply(header[0], process.stdout.read(int(header[1])).decode())
        process.kill()
        self._process = None
        return Reply("crash" if answers else "hang", process.communicate()[1].decode())
