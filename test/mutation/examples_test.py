# RUN: python %s
"""Deletes each piece of sync from each example. mutate.py fails on any other fault than a race or a double set."""

import tempfile
from pathlib import Path

import mutate
import numpy as np
from reference import EXAMPLES

# A ring's free signal matters only once the ring has gone round, an outer loop's events only in its second trip, and
# some events only where an inner loop is empty or a matmul small.
EXTREMES = {
    "attention": ["q_len=384 kv_len=2048", "q_len=384 kv_len=0"],
    "wide_attention": ["q_len=384 kv_len=2048"],
    "causal_attention": ["kv_heads=1 group=2 len=700"],
    "matmul_bias_relu": ["m=512 n=512 k=256"],
    "matmul_bias_gelu": ["m=1 n=1 k=500"],
    "matmul_w8a8": ["m=500 n=512 k=512", "m=1 n=128 k=768"],
    "dataflow_gemm": ["m=1 n=1 k=500"],
    "mlp": ["m=384 hidden=2048"],
    "residual_block": ["m=2560"],
    "rmsnorm_projection": ["m=1500 n=300", "m=1500 n=0"],
    "rope": ["tokens=500 heads=0"],
}
# These have no redundant sync but the barriers at exit.
TIGHT = [
    "attention",
    "matmul_bias_relu",
    "matmul_bias_gelu",
    "matmul_w8a8",
    "rmsnorm_projection",
    "row_softmax",
    "rope",
]


def list_launches(name, example, folder):
    yield from EXTREMES.get(name, [])
    for seed, (blocks, sizes) in enumerate(example.launches):
        case = example.make_case(seed, **sizes)
        words = [f"--blocks {blocks}", *(f"{name}={value}" for name, value in case.scalars.items())]
        # Indices steer the kernel, so even a check needs them.
        for argument, array in case.inputs.items():
            if array.dtype == np.int32:
                np.save(folder / f"{seed}_{argument}.npy", array)
                words.append(f"{argument}={folder}/{seed}_{argument}.npy")
        yield " ".join(words)


for name, example in EXAMPLES.items():
    print(name)
    with tempfile.TemporaryDirectory() as folder:
        tally, spared = mutate.main(example.path, *list_launches(name, example, Path(folder)))
    assert tally["race"] > tally["redundant"], tally
    if name in TIGHT:
        assert tally["redundant"] == sum(piece.endswith("at exit") for piece in spared), spared
    assert not any(piece.startswith("signal ready") for piece in spared), spared
