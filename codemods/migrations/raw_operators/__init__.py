"""Operators that are run by name: `core.ops`, `_C_ops` and `LayerHelper.append_op`."""
