"""`fluid.contrib`: what has a successor, and where the rest went."""

from ..engine import STATIC, Example, Manual, Script, api, manual

_COLUMNS = "[part[:, start_index:][:, : None if length == -1 else length] for part in input]"

api(
    "contrib.reader.distributed_batch_reader",
    "support.distributed_batch_reader",
    Script(
        """
        import os
        result = [list(fluid.contrib.reader.distributed_batch_reader(lambda: range(4))())]
        os.environ.update(PADDLE_TRAINERS_NUM='3', PADDLE_TRAINER_ID='1')
        result.append(list(fluid.contrib.reader.distributed_batch_reader(lambda: range(8))()))
        """
    ),
)
api(
    "contrib.memory_usage",
    "support.memory_usage",
    "layers.tanh(layers.exp(fluid.data('z', [None, 300])))\nfluid.contrib.memory_usage(x.block.program, batch_size=32)",
    modes=STATIC,
    note="the estimate counts the results of the target's operators, which are not quite those of 1.8.5.",
    on3="support.estimate_memory",
)
api(
    "contrib.layers.partial_concat",
    "paddle.incubate.layers.nn.partial_concat",
    "fluid.contrib.layers.partial_concat([x, y], start_index=1, length=2)",
    modes=STATIC,
    on3=f"paddle.concat({_COLUMNS}, axis=1)",
)
api(
    "contrib.layers.partial_sum",
    "paddle.incubate.layers.nn.partial_sum",
    "fluid.contrib.layers.partial_sum([x, y], start_index=1, length=2)",
    modes=STATIC,
    on3=f"paddle.add_n({_COLUMNS})",
)
api(
    "contrib.layers.shuffle_batch",
    "paddle.incubate.layers.nn.shuffle_batch",
    Example("layers.reduce_sum(fluid.contrib.layers.shuffle_batch(x, seed=3), dim=0)", gradients=False),
    modes=STATIC,
)
api(
    "contrib.layers.fused_embedding_seq_pool",
    "paddle.incubate.layers.nn.fused_embedding_seq_pool",
    "fluid.contrib.layers.fused_embedding_seq_pool(word_ids, [10, 4], param_attr='table')",
    modes=STATIC,
    on3="support.pooled_embedding",
)
api(
    "contrib.layers.ctr_metric_bundle",
    "support.ctr_metric_bundle",
    Example(
        "fluid.contrib.layers.ctr_metric_bundle(chance, clicked)",
        {"chance": "float32[N,1] in 0.1..0.9", "clicked": "float32[N,1] = [0, 1, 1, 0]"},
        gradients=False,
    ),
    modes=STATIC,
    on3=Manual(
        "Paddle 3 keeps no totals in the graph; `--target 2.6` handles it. Add up the fetched errors in Python."
    ),
)
_TREE = """
    def table(name, rows):
        return fluid.ParamAttr(name, fluid.initializer.NumpyArrayInitializer(np.array(rows, 'int32')))

    nodes = fluid.data('nodes', [None, 1], 'int32')
    found = fluid.contrib.layers.{}
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    result = exe.run(feed=dict(nodes=np.array([[0], [1]], 'int32')), fetch_list=list(found))
"""
_TREE_ON_3 = Manual(
    "`--target 2.6` handles it. For Paddle 3, keep the tree in an embedding table and use `paddle.gather`."
)
api(
    "contrib.layers.tdm_child",
    "paddle.incubate.layers.nn.tdm_child",
    Script(
        _TREE.format(
            "tdm_child(nodes, 4, 2, table('tree', [[0] * 5, [0, 1, 0, 2, 3], [1, 2, 1, 0, 0], [2, 2, 1, 0, 0]]))"
        )
    ),
    on3=_TREE_ON_3,
)
api(
    "contrib.layers.tdm_sampler",
    "paddle.incubate.layers.nn.tdm_sampler",
    Script(
        _TREE.format(
            "tdm_sampler(nodes, [1, 0], [2, 2], 2, table('travel', [[1, 3], [2, 4]]),"
            " table('layer', [[1], [2], [3], [4]]), output_list=False)"
        )
    ),
    on3=_TREE_ON_3,
)
api(
    "layers.continuous_value_model",
    "support.run_operator('cvm', {'X': input, 'CVM': cvm}, {'Y': input.dtype}, use_cvm=use_cvm)[0]",
    Example(
        "shown.stop_gradient = True\n"
        "layers.continuous_value_model(pos, shown), layers.continuous_value_model(pos, shown, use_cvm=False)",
        {"shown": "float32[N,2] in 1..5"},
    ),
    modes=STATIC,
    on3=Manual(
        "Paddle 3 has no function for it; `--target 2.6` handles it. Take the logarithms of the show and click "
        "columns with `paddle.log1p`, or slice them off."
    ),
)
api(
    "layers.add_position_encoding",
    "support.run_operator('add_position_encoding', {'X': input}, {'Out': input.dtype}, alpha=float(alpha), "
    "beta=float(beta))[0]",
    "layers.add_position_encoding(seq, alpha=0.5, beta=2.0)",
    drop="name",
    on3="support.add_position_encoding",
)

manual(
    "contrib.layers.index_sample",
    "only development builds had it under this name. Use `paddle.index_sample(x, index)`, which picks the same items.",
)
manual(
    "contrib.layers.fused_elemwise_activation",
    "write the two functions of `functor_list` one after the other; Paddle fuses them itself.",
)
manual(
    "contrib.layers.match_matrix_tensor contrib.layers.var_conv_2d contrib.layers.sequence_topk_avg_pooling",
    "the layers over LoD images are gone. Pad both texts, match them with `paddle.einsum`, and use `paddle.nn.Conv2D` "
    "and `paddle.topk` under a mask.",
)
manual(
    "contrib.layers.search_pyramid_hash contrib.layers.rank_attention",
    "`paddle.incubate.layers.nn` has a function of this name, whose numbers have not been compared with fluid's. "
    "Switch to it and check the result.",
)
manual(
    "contrib.layers.tree_conv",
    "its operator is gone. Write the tree convolution as message passing with `paddle.geometric.send_ue_recv`.",
)
manual(
    "contrib.extend_optimizer",
    "use `paddle.optimizer.AdamW`. It multiplies the decay by the learning rate, so divide the coefficient by that.",
)
manual("contrib.op_frequence", "count the operators with `collections.Counter(op.type for op in block.ops)`.")
manual("contrib.model_stat", "use `paddle.summary` and `paddle.flops`.")
manual(
    "contrib.quantize contrib.slim.quantization",
    "the passes moved to `paddle.static.quantization`, with other arguments and operator lists; `paddle.quantization` "
    "serves dygraph. Port the call, and calibrate or train the quantized model again.",
)
manual(
    "contrib.slim",
    "pruning, distillation and architecture search moved to the PaddleSlim package, which has no `Compressor` or "
    "strategy files. Call its pruners and distillation losses from your own training loop.",
)
manual(
    "contrib.utils.hdfs_utils incubate.fleet.utils.hdfs",
    "use `paddle.distributed.fleet.utils.HDFSClient`. Its methods take other arguments, and raise where these "
    "returned False.",
)
manual(
    "contrib.utils.lookup_table_utils",
    "distributed tables are now `paddle.static.nn.sparse_embedding`, which `paddle.distributed.fleet` saves and loads "
    "(`save_persistables`, `init_server`).",
)
manual(
    "contrib.trainer contrib.inferencer",
    "the high-level trainer is gone. Use `paddle.Model`, with `fit` and `predict`, or run an `Executor` in a loop.",
)
