"""Datasets of text files, which the executor reads by itself."""

from ..engine import Manual, Script, api, manual
from .example_model import with_model

_NO_DATASETS = Manual(
    "Paddle 3's default mode does not train from file datasets. Read the files in a `paddle.io.IterableDataset` and "
    "call `Executor.run` for each batch, or use --target 2.6, which has them."
)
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
    api(f"dataset.{name}", f"paddle.base.dataset.{name}", example, on3=_NO_DATASETS)


_dataset("DatasetFactory", "fluid.DatasetFactory().create_dataset()")
_dataset("QueueDataset", "fluid.dataset.QueueDataset()")
_dataset("InMemoryDataset", "fluid.dataset.InMemoryDataset()", "dataset.load_into_memory()")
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
    on3=_NO_DATASETS,
)
