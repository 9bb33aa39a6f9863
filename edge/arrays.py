"""Names for the arrays that pass between packages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's stubs return arrays of unknown dtype, so these document more than they check.
Picture: TypeAlias = NDArray[Any]  # height x width x BGR, uint8; a cut-out has alpha as well
Mask: TypeAlias = NDArray[Any]  # height x width, uint8, 0 or 255
Points: TypeAlias = NDArray[Any]  # n x 2, x then y
Floats: TypeAlias = NDArray[Any]
