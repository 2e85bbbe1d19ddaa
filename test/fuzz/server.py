"""Talks to `sluice-fork-server` (ForkServer.cpp), and tells a clean refusal from a failure."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

BINARIES = Path(__file__).parents[2] / "bazel-bin"
PROGRAM = shutil.which("sluice-fork-server") or BINARIES / "test/fuzz/sluice-fork-server"
OPT = shutil.which("sluice-opt") or BINARIES / "tools/sluice-opt"
CRASH = re.compile(r"[\w.]+:\d+:\d+: runtime error: [a-z ]+|Assertion .*|LLVM ERROR: .*|UNREACHABLE.*|Sanitizer: \S+")


class Trial(NamedTuple):
    arguments: list[str]
    #: The contents of the files that the arguments name.
    files: dict[str, bytes]

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, contents in self.files.items():
            (folder / name).write_bytes(contents)


class Reply(NamedTuple):
    status: int
    output: bytes
    log: str

    @property
    def failure(self):
        """What went wrong, in words that are the same for the same bug. None if the input was taken or refused."""
        if self.status == -signal.SIGKILL:
            return "hangs"
        if self.status not in (0, 1, 2):
            crash = CRASH.search(self.log)
            return f"crashes: {crash[0] if crash else self.status}"
        if "error: out of memory" in self.log:
            return "runs out of memory"
        if self.status == 1 and "error:" not in self.log or self.status == 2 and not self.log:
            return "fails without a message"
        return None


def convert(text, option):
    """Another form of a kernel, or nothing if it is refused."""
    return subprocess.run([OPT, option], input=text.encode(), capture_output=True, check=False).stdout


class Server:
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._process = subprocess.Popen([Path(PROGRAM).resolve()], stdin=-1, stdout=-1, cwd=self._folder.name)

    def run(self, trial):
        folder = Path(self._folder.name)
        trial.write(folder)
        self._process.stdin.write(b"".join(os.fsencode(word) + b"\t" for word in trial.arguments) + b"\n")
        self._process.stdin.flush()
        status = os.waitstatus_to_exitcode(int(self._process.stdout.readline()))
        return Reply(status, (folder / "stdout").read_bytes(), (folder / "stderr").read_text(errors="replace"))
