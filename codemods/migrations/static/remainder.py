"""Public names that belong to no family."""

from ..engine import manual

manual(
    "ComplexVariable",
    "complex numbers are ordinary tensors now. Build them with `paddle.complex`, and read them with `.real()` and "
    "`.imag()`, which are methods.",
)
