# RUN: python %s
"""Every example gives numpy's answer."""

import every_example
import harness
from reference import EXAMPLES


def test_every_kernel_has_a_reference():
    folder = EXAMPLES["attention"].path.parent
    assert {path.stem for path in folder.glob("*.mlir")} == set(EXAMPLES)


def test_every_kernel_runs_on_one_two_and_three_blocks():
    for name, example in EXAMPLES.items():
        assert {blocks for blocks, _ in example.launches} >= {1, 2, 3}, name


def test_a_size_that_would_leave_a_tail_undone_is_refused():
    for name, sizes in (
        ("attention", {"q_len": 200, "kv_len": 128}),
        ("attention", {"q_len": 128, "kv_len": 200}),
        ("matmul_bias_relu", {"m": 128, "n": 200, "k": 128}),
        ("window_sum", {"n": 3, "rows": 200}),
    ):
        harness.check(EXAMPLES[name].path, **sizes).fails("argument", "must be a multiple of 128")


def test_results():
    every_example.run_examples()


harness.run_tests(globals())
