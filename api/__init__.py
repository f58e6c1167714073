"""The public Python functions of unfluid."""
