"""Dtypes, and the checks of them that hand-written layers make."""

from ..engine import Example, Manual, api

_DTYPES = {
    "BOOL": "bool",
    "UINT8": "uint8",
    "INT8": "int8",
    "INT16": "int16",
    "INT32": "int32",
    "INT64": "int64",
    "FP16": "float16",
    "FP32": "float32",
    "FP64": "float64",
}
for _name, _dtype in _DTYPES.items():
    api(
        f"core.VarDesc.VarType.{_name}",
        f"paddle.{_dtype}",
        f"[tensor.dtype == fluid.core.VarDesc.VarType.{_name} for tensor in (x, a, label)]",
    )
for _name, _dtype in {"BF16": "bfloat16", "COMPLEX64": "complex64", "COMPLEX128": "complex128"}.items():
    api(
        f"core.VarDesc.VarType.{_name}",
        f"paddle.{_dtype}",
        Example(
            f"[dtype == fluid.core.VarDesc.VarType.{_name} for dtype in (x.dtype, paddle.{_dtype})]", reference="2.4.2"
        ),
    )
api(
    "core.VarDesc",
    "paddle.base.core.VarDesc",
    "x.type == fluid.core.VarDesc.VarType.LOD_TENSOR, isinstance(x.dtype, fluid.core.VarDesc.VarType)",
    on3=Manual(
        "Paddle 3 describes values without `VarDesc`. Use `paddle.dtype` for dtypes, and tests such as "
        "`value.is_dense_tensor_type()` for kinds; --target 2.6 keeps it."
    ),
)


api(
    "framework.convert_np_dtype_to_dtype_",
    "paddle.base.framework.convert_np_dtype_to_dtype_",
    "x.dtype == fluid.framework.convert_np_dtype_to_dtype_('float32')",
)
api("data_feeder.convert_dtype", "paddle.base.data_feeder.convert_dtype", "fluid.data_feeder.convert_dtype(x.dtype)")
for _name, _arguments in {
    "check_type": "1, 'n', int, 'op'",
    "check_dtype": "x.dtype, 'x', ['float32'], 'op'",
    "check_variable_and_dtype": "x, 'x', ['float32'], 'op'",
}.items():
    api(f"data_feeder.{_name}", f"paddle.base.data_feeder.{_name}", f"[fluid.data_feeder.{_name}({_arguments})]")
