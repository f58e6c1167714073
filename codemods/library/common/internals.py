"""Paddle's private names that have no public form. A project with a support module has them there alone."""

import paddle

EOFException = paddle.base.core.EOFException
EagerParameter = paddle.base.framework.EagerParamBase
GraphBlock = paddle.base.framework.Block
GraphLayerHelper = paddle.base.layer_helper.LayerHelper
GraphOperator = paddle.base.framework.Operator
GraphParameter = paddle.base.framework.Parameter
LoDTensor = paddle.base.Tensor
PaddleTensor = paddle.base.core.PaddleTensor
PyReader = paddle.base.io.PyReader
SampleFeeder = paddle.base.DataFeeder
VarDesc = paddle.base.core.VarDesc
create_lod_tensor = paddle.base.create_lod_tensor
create_paddle_predictor = paddle.base.core.create_paddle_predictor
dataset_factory = paddle.base.dataset.DatasetFactory
dygraph_guard = paddle.base.dygraph.guard
fetch_var = paddle.base.executor._fetch_var
generator_loader = paddle.base.io.DataLoader.from_generator
reset_profiler = paddle.base.core.reset_profiler
