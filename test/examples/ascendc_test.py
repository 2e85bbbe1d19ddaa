# RUN: python %s
"""As Ascend C, every example gives numpy's answer, in about as many modelled cycles as it takes as tile ops."""

import every_example
import harness
from reference import EXAMPLES

for target in ["a3", "a5"]:
    for name, example in EXAMPLES.items():
        for seed, (blocks, sizes) in enumerate(example.launches):
            case = example.make_case(seed, **sizes)
            options = ["--target", target, "--blocks", blocks]
            arguments = {"save": list(case.expected), **case.inputs, **case.scalars}
            calls = harness.run(example.path, *options, "--emit", "ascendc", **arguments).passes()
            every_example.assert_close(calls, case, f"{name} {sizes} on {blocks} of {target}")
            ratio = calls.report["cycles"] / harness.run(example.path, *options, **arguments).passes().report["cycles"]
            print(f"  {ratio:.3f} times the cycles")
            # Much less would mean that the two forms are charged differently for the same work.
            assert 0.85 <= ratio <= 1.1
