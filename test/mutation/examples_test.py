# RUN: python %s
"""Deletes each piece of sync from each example. mutate.py fails on any other fault than a race or a double set."""

import tempfile
from pathlib import Path

import mutate
import numpy as np
from reference import EXAMPLES


# A ring's free signal matters only once the ring has gone round, and an outer loop's events only in its second trip.
LONG = {
    "attention": dict(q_len=384, kv_len=2048),
    "wide_attention": dict(q_len=384, kv_len=2048),
    "causal_attention": dict(kv_heads=1, group=2, len=700),
    "paged_attention": dict(sequences=6, longest=2000),
    "matmul_bias_relu": dict(m=512, n=512, k=256),
    "matmul_w8a8": dict(m=500, n=512, k=512),
    "mlp": dict(m=384, hidden=2048),
    "residual_block": dict(m=2560),
    "rmsnorm_projection": dict(m=1500, n=300),
}


def list_launches(name, example, folder):
    for seed, (blocks, sizes) in enumerate(example.launches + ([(1, LONG[name])] if name in LONG else [])):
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
    assert not any(piece.startswith("signal ready") for piece in spared), spared
