"""Derives from a FIFO kernel what its author would write for ptoas, and has ptoas schedule that.

The tile ops and their order are the source's. FIFOs between cores become GM rings of depth 2 with cross-core flags.
No loop is pipelined and no tile gets a second copy. ptoas adds the in-core sync. Tiles keep the addresses that
Sluice gives them: ptoas's planner lets the tiles of one loop share bytes, which makes its schedules slower.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from common import pipe

# The passes that only make a kernel faster. The baseline has the work of all the others.
OPTIMIZATIONS = ("split-tiles", "pipeline-loops", "unroll-short-loops", "choose-depths")
SYNC = "insert-sync"


@dataclass(frozen=True)
class Baseline:
    path: Path
    # ptoas numbers the arguments. This gives the new name of each.
    names: dict[str, str]


def _list_passes() -> list[str]:
    command = "sluice-opt --sluice-pipeline --mlir-print-ir-before-all 2>&1"
    dumps = pipe("sh", "-c", command, text="func.func @empty() attributes {pto.entry} { return }")
    return [name for name in re.findall(r"\(sluice-([a-z-]+)\)", dumps) if name not in OPTIMIZATIONS]


def _run_passes(passes: list[str], text: str) -> str:
    return pipe("sluice-opt", "--mlir-print-debuginfo", *(f"--sluice-{name}" for name in passes), text=text)


def _entry_arguments(text: str) -> list[str]:
    (signature,) = re.findall(r"func\.func @\w+\((.*)\) attributes \{.*pto\.entry", text)
    return re.findall(r"%(\w+):", signature)


def write_for_ptoas(source: str) -> str:
    """Returns a kernel without in-core sync."""
    crossing = r"(objectfifo\.create \S+ (?:cube -> vector|vector -> cube))(?! depth)"
    passes = _list_passes()
    sync = passes.index(SYNC)
    text = _run_passes(passes[:sync], re.sub(crossing, r"\1 depth 2", source))
    # What is left of a ring within one core is its rotating address. Its events are for ptoas to find.
    for pool in re.findall(r"objectfifo\.pool (@\w+) .*tile_buf", text):
        for endpoint in re.findall(rf"objectfifo\.endpoint (@\w+) \w+ \w+ {pool}\b", text):
            text = re.sub(rf"objectfifo\.(wait|post) {endpoint}\b.*", "", text)
    return pipe("sluice-translate", "--to-pto", text=_run_passes(passes[sync + 1 :], text))


def schedule_with_ptoas(source: Path, folder: Path) -> Baseline:
    given = write_for_ptoas(source.read_text())
    given_path, path = folder / f"{source.stem}.pto", folder / f"{source.stem}.scheduled.pto"
    given_path.write_text(given)
    pipe("ptoas", given_path, "--pto-level=level3", "--enable-insert-sync", "--emit-pto-ir", "-o", path)
    # ptoas spells out defaults, and repeats each view's layout on the copies that use it.
    noise = r"(pto\.t\w+ ins.*) \{(layout = [^}]*|precisionType = #pto<\w+ default>)\}"
    scheduled = re.sub(noise, r"\1", path.read_text().replace("satmode", "sat_mode"))
    path.write_text(scheduled)
    return Baseline(path, dict(zip(_entry_arguments(given), _entry_arguments(scheduled), strict=True)))
