"""Names outside fluid that only 1.x had."""

from ..engine import Script, api, manual

for _name in ("paddle.utils.Ploter", "paddle.utils.plot.Ploter"):
    api(
        _name,
        "support.Ploter",
        Script(f"""
            import os, paddle.utils
            os.environ["DISABLE_PLOT"] = "True"
            curves = {_name}("train", "test")
            result = [curves.append("train", 0, 1.5), curves.plot(), curves.reset()]
        """),
    )

manual("paddle.utils.plot", "only `Ploter` has a stand-in. Import it by its name, and migrate again.")
manual(
    "paddle.dataset.sentiment paddle.dataset.mq2007",
    "this data set is gone from Paddle. Write a reader for its files; `paddle.text.Imdb` has other reviews.",
)
manual("paddle.incubate.hapi", "the high-level API is now `paddle.Model` and `paddle.vision`, with other arguments.")
manual("paddle.distributed.fs_wrapper", "use `LocalFS` or `HDFSClient` of `paddle.distributed.fleet.utils`.")
manual("paddle.distributed.launch_ps", "start the servers with `python -m paddle.distributed.launch --run_mode ps`.")
