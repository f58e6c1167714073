"""Datasets of text files, which the executor reads by itself."""

import ast

from ....analysis.program.calls import called_definition
from ..engine import Call, Decline, Manual, Script, api, manual, method
from .example_model import with_model

_ONLY_ON_2 = "Paddle 3 does not train from file datasets, and the helper that does lacks this; --target 2.6 has it."
_TRAIN_FROM_FILES = """
    with open("rows.txt", "w") as file:
        file.writelines("3 %f %f %f 1 %f\\n" % (*x, *y) for x, y in samples())
    dataset = {dataset}
    dataset.set_use_var([x, y])
    dataset.set_batch_size(3)
    dataset.set_filelist(["rows.txt"])
    {preparation}
    exe.train_from_dataset(main, dataset)
    result = stored("fc_1.w_0")
"""


def _dataset(name: str, dataset: str, preparation: str = "") -> None:
    example = with_model(_TRAIN_FROM_FILES.format(dataset=dataset, preparation=preparation))
    api(f"dataset.{name}", f"paddle.base.dataset.{name}", example, on3=f"support.{name}")


_dataset("DatasetFactory", "fluid.DatasetFactory().create_dataset()")
_dataset("QueueDataset", "fluid.dataset.QueueDataset()")
_dataset("InMemoryDataset", "fluid.dataset.InMemoryDataset()", "dataset.load_into_memory()")
_SEQUENCES = Script("""
    import gzip

    ids = layers.data("ids", [1], dtype="int64", lod_level=1)
    weights = layers.data("weights", [2])
    start = fluid.initializer.NumpyArrayInitializer(np.arange(12, dtype="float32").reshape(6, 2) / 9)
    pooled = layers.sequence_pool(layers.embedding(ids, [6, 2], param_attr=fluid.ParamAttr("table", start)), "average")
    loss = layers.mean(layers.square(pooled * weights - 1))
    fluid.optimizer.SGD(0.3).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    with open("a.txt", "w") as file:
        file.write("3,1,0,2,2,0.5,1\\n1,0,2,0,2\\n2,5,4,2,1,1\\n")
    with gzip.open("b.gz", "wt") as file:
        file.write("1,3,2,1.5,0.5\\n2,0,3,2,1,-1\\n")
    result = []
    for kind in ("QueueDataset", "InMemoryDataset"):
        dataset = fluid.DatasetFactory().create_dataset(kind)
        dataset.set_use_var([ids, weights])
        dataset.set_pipe_command("tr , ' '")
        dataset.set_batch_size(2)
        dataset.set_thread(1)
        dataset.set_filelist(["a.txt", "b.gz"])
        if kind == "InMemoryDataset":
            dataset.load_into_memory()
            result.append(int(dataset.get_memory_data_size()))
        program = fluid.default_main_program()
        exe.train_from_dataset(program, dataset, fetch_list=[loss], fetch_info=["loss"], print_period=2, debug=False)
        exe.infer_from_dataset(program=program, dataset=dataset, thread=1)
        result.append(np.array(fluid.global_scope().find_var("table").get_tensor()))
""")
_CLUSTER_OPTION = Script(
    "dataset = fluid.dataset.InMemoryDataset()\ndataset.set_queue_num(2)\nresult = dataset.queue_num", left_on=("3",)
)


@method("Executor.infer_from_dataset", _SEQUENCES)
@method("Executor.train_from_dataset", _SEQUENCES)
def run_from_dataset(call: Call) -> str | None:
    """For Paddle 3, a helper that reads the files in Python and runs the program on each batch, in one thread."""
    if call.target != "3" or (isinstance(call.node, ast.Call) and called_definition(call.module, call.node)):
        return None
    if not call.is_default("fetch_handler"):
        raise Decline(_ONLY_ON_2)
    call.ignore("thread", "debug")
    call.note("one thread now trains on the files in their order, and Python parses them, which is slower.")
    return f"support.run_from_dataset(self, {call.same_arguments(without=('thread', 'debug', 'fetch_handler'))})"


@method(
    "dataset.DatasetFactory.create_dataset(datafeed_class='QueueDataset')",
    Script(
        "kind = 'FileInstantDataset'\nresult = type(fluid.DatasetFactory().create_dataset(kind)).__name__",
        left_on=("3",),
    ),
)
def other_dataset(call: Call) -> None:
    """For Paddle 3, a TODO on the kinds of dataset that serve clusters."""
    if call.target == "3" and call.constant("datafeed_class") in ("BoxPSDataset", "FileInstantDataset"):
        raise Decline(_ONLY_ON_2)


def _unsupported_option(call: Call) -> None:
    """For Paddle 3, a TODO."""
    if call.target == "3" and not (isinstance(call.node, ast.Call) and called_definition(call.module, call.node)):
        raise Decline(_ONLY_ON_2)


for _option in (
    "set_hdfs_config(fs_name, fs_ugi)",
    "set_download_cmd(download_cmd)",
    "set_fea_eval(record_candidate_size, fea_eval=True)",
    "set_merge_by_lineid(merge_size=2)",
    "set_parse_ins_id(parse_ins_id)",
    "set_parse_content(parse_content)",
    "set_queue_num(queue_num)",
    "set_fleet_send_batch_size(fleet_send_batch_size=1024)",
    "set_fleet_send_sleep_seconds(fleet_send_sleep_seconds=0)",
    "get_shuffle_data_size(fleet=None)",
    "slots_shuffle(slots)",
    "set_feed_type(data_feed_type)",
    "set_parse_logkey(parse_logkey)",
    "set_merge_by_sid(merge_by_sid)",
    "set_enable_pv_merge(enable_pv_merge)",
    "set_pv_batch_size(pv_batch_size)",
    "set_rank_offset(rank_offset)",
    "get_pv_data_size()",
    "set_generate_unique_feasigns(generate_uni_feasigns, shard_num)",
    "generate_local_tables_unlock(table_id, fea_dim, read_thread_num, consume_thread_num, shard_num)",
):
    method(f"dataset.InMemoryDataset.{_option}", _CLUSTER_OPTION)(_unsupported_option)

manual(
    "io.DataLoader.from_dataset",
    "it now takes only the datasets of `paddle.distributed`, which are set up with `init(...)`. Use one of those, or "
    "read the files in a `paddle.io.IterableDataset`.",
)
api(
    "DataFeedDesc",
    "paddle.base.DataFeedDesc",
    Script("""
        with open("feed.proto", "w") as file:
            file.write('name: "MultiSlotDataFeed" batch_size: 2')
        result = fluid.DataFeedDesc("feed.proto").proto_desc.batch_size
    """),
    on3=Manual(_ONLY_ON_2),
)
