"""Operations on tensors, and Python's own syntax applied to them."""
