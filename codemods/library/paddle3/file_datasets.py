"""Datasets of text files. Each line is a sample: for each input a count, and then so many numbers."""

from __future__ import annotations

import gzip
import itertools
import random
import shutil
import subprocess
import tempfile
from typing import Any, Iterator

import numpy as np
import paddle

from .lod_levels import declared_lod_level


def piped_lines(path: str, command: str) -> Iterator[bytes]:
    """The lines that a shell command makes of a file, which may be compressed with gzip."""
    with tempfile.TemporaryFile() if path.endswith(".gz") else open(path, "rb") as source:
        if path.endswith(".gz"):
            with gzip.open(path) as compressed:
                shutil.copyfileobj(compressed, source)
            source.seek(0)
        with subprocess.Popen(command, shell=True, stdin=source, stdout=subprocess.PIPE) as process:
            yield from process.stdout or ()
    if process.returncode:
        raise RuntimeError(f"the pipe command {command!r} failed on {path}, with exit code {process.returncode}")


class QueueDataset:
    """Reads its files one after the other, while a program trains on them."""

    def __init__(self) -> None:
        self.inputs: list[Any] = []
        self.filelist: list[str] = []
        self.pipe_command, self.batch_size, self.thread_num = "cat", 32, 1

    def set_use_var(self, var_list: Any) -> None:
        self.inputs += var_list

    def set_filelist(self, filelist: Any) -> None:
        self.filelist = list(filelist)

    def set_pipe_command(self, pipe_command: str) -> None:
        self.pipe_command = pipe_command

    def set_batch_size(self, batch_size: int) -> None:
        self.batch_size = batch_size

    def set_thread(self, thread_num: int) -> None:
        """One thread trains, whatever is asked for."""
        self.thread_num = thread_num

    def parse(self, line: bytes) -> list[Any]:
        """An array for each input."""
        words, fields, start = line.split(), [], 0
        for var in self.inputs:
            count = int(words[start]) if start < len(words) else 0
            numbers = words[start + 1 : start + 1 + count]
            if count < 1 or len(numbers) < count:
                raise ValueError(f"{var.name!r} needs a count above 0, and then so many numbers")
            if paddle.is_floating_point(var):
                fields.append(np.array([float(number) for number in numbers], "float32"))
            else:  # Hashed ids use all 64 bits.
                fields.append(np.array([int(number) % 2**64 for number in numbers], "uint64").astype("int64"))
            start += 1 + count
        return fields

    def read_files(self) -> Iterator[list[Any]]:
        for path in self.filelist:
            for number, line in enumerate(piped_lines(str(path), self.pipe_command), 1):
                try:
                    sample = self.parse(line)
                except ValueError as error:
                    raise ValueError(f"{path}, line {number} after {self.pipe_command!r}: {error}") from None
                yield sample

    def samples(self) -> Iterator[list[Any]]:
        return self.read_files()

    def feeds(self) -> Iterator[dict[str, Any]]:
        """A feed for each batch. A batch may span files, and the last one may be smaller."""
        samples = self.samples()
        while batch := list(itertools.islice(samples, self.batch_size)):
            feed = {}
            for var, fields in zip(self.inputs, zip(*batch)):
                if declared_lod_level(var):
                    column, lengths = np.concatenate(fields).reshape(-1, 1), [[len(field) for field in fields]]
                    feed[var.name] = paddle.base.create_lod_tensor(column, lengths, paddle.CPUPlace())
                else:
                    feed[var.name] = np.concatenate(fields).reshape(var.shape)
            yield feed


class InMemoryDataset(QueueDataset):
    """Holds the samples of its files, so that they can be shuffled."""

    def __init__(self) -> None:
        super().__init__()
        self.loaded: list[list[Any]] = []

    def parse(self, line: bytes) -> list[Any]:
        """As in Paddle 1.x, sequences lose their zeros here, and one that is left empty gets a single zero."""
        fields = super().parse(line)
        for index, (var, field) in enumerate(zip(self.inputs, fields)):
            if declared_lod_level(var):
                kept = field[np.abs(field) >= 1e-6]
                fields[index] = kept if kept.size else np.zeros(1, field.dtype)
        return fields

    def samples(self) -> Iterator[list[Any]]:
        return iter(self.loaded)

    def load_into_memory(self) -> None:
        self.loaded += self.read_files()

    def preload_into_memory(self, thread_num: int | None = None) -> None:
        self.load_into_memory()

    def wait_preload_done(self) -> None:
        """Loading ends before `preload_into_memory` returns."""

    def release_memory(self) -> None:
        self.loaded = []

    def local_shuffle(self) -> None:
        random.Random().shuffle(self.loaded)  # Its own generator, which leaves the program's seeded ones alone.

    def global_shuffle(self, fleet: Any = None, thread_num: int = 12) -> None:
        if fleet is not None:
            raise NotImplementedError("this dataset serves one machine: give each its own files, and shuffle locally")
        self.local_shuffle()

    def get_memory_data_size(self, fleet: Any = None) -> int:
        if fleet is not None:
            raise NotImplementedError("this dataset serves one machine, and knows only its own size")
        return len(self.loaded)


class DatasetFactory:
    """Makes a file dataset from the name of its class."""

    def create_dataset(self, datafeed_class: str = "QueueDataset") -> QueueDataset:
        kinds = {"QueueDataset": QueueDataset, "InMemoryDataset": InMemoryDataset}
        if datafeed_class not in kinds:
            raise ValueError(f"a dataset is a QueueDataset or an InMemoryDataset, not a {datafeed_class}")
        return kinds[datafeed_class]()


def run_from_dataset(
    executor: Any,
    program: Any = None,
    dataset: Any = None,
    scope: Any = None,
    fetch_list: Any = None,
    fetch_info: Any = None,
    print_period: int = 100,
) -> None:
    """Run a program on each batch of a file dataset, and print what is fetched after every `print_period` batches."""
    if not hasattr(dataset, "feeds"):
        raise TypeError(f"a program runs on this module's QueueDataset or InMemoryDataset, not on {dataset!r}")
    for number, feed in enumerate(dataset.feeds(), 1):
        results = executor.run(program, feed, fetch_list, scope=scope, return_numpy=False)
        if fetch_list and number % print_period == 0:
            print(*(f"{label}: {np.array(result).ravel()}" for label, result in zip(fetch_info, results)), sep="\t")
