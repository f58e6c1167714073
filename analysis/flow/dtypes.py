"""The ways in which code names a dtype."""

from .values import AbstractValue, Library, plain

_DTYPES = {
    **{name: name for name in ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")},
    "fp16": "float16",
    "fp32": "float32",
    "fp64": "float64",
    "float": "float64",
    "double": "float64",
    "int": "int64",
    "long": "int64",
    "bool_": "bool",
}
_VAR_TYPE = "fluid.core.VarDesc.VarType."


def named(value: AbstractValue) -> str | None:
    """The dtype that `"int32"`, `np.int32` or `VarType.INT32` means."""
    if isinstance(value, Library):
        value = value.name.rpartition(".")[2].lower()
    return _DTYPES.get(value) if isinstance(value, str) else None


def as_value(dtype: str | None) -> AbstractValue:
    """What `tensor.dtype` gives."""
    return Library(_VAR_TYPE + dtype.upper().replace("FLOAT", "FP")) if dtype else plain()


def is_var_type(value: AbstractValue) -> bool:
    return isinstance(value, Library) and ".VarType." in value.name
