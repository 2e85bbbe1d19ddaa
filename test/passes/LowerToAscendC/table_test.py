# RUN: env PYTHONPATH=%S/../../ops/Inputs:%S/../../support python %s
"""Each case of the table of ops gives numpy's answer as Ascend C."""

from table import CASES, build

for group, selection in CASES.items():
    print(group, flush=True)
    for target in "a3", "a5":
        build(selection).run("--emit", "ascendc", "--target", target)
