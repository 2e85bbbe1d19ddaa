"""Inputs and expected outputs for the example kernels, computed with numpy.

Each function is named after its kernel, and every key is the name of a kernel argument without the `%`.
Expected values are computed in float64 and do not imitate the kernels' f16 intermediates.
"""

from . import attentions, linear, rows
from .case import EXAMPLES, Case, Example, Sizes

__all__ = ["EXAMPLES", "Case", "Example", "Sizes", "attentions", "linear", "rows"]
