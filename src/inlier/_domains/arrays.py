"""NumPy arrays of codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inlier._domains.value_type import Code

Array = NDArray[Any]
Floats = NDArray[np.float64]


def object_array(codes: Sequence[Code]) -> Array:
    return np.fromiter(codes, dtype=object, count=len(codes))
