"""The tensors that examples work on.

A specification reads `dtype[shape]`, then optionally one of `in LOW..HIGH`, `probabilities` or `= LITERAL`, then
optionally `lod LENGTHS`. `N` in a shape is a batch of 4 that a static graph declares as unknown.
"""

import ast
import re
import zlib

import numpy as np

STANDARD = {
    "x": "float32[N,6]",
    "y": "float32[N,6]",
    "v": "float32[6]",
    "w": "float32[6,5]",
    "pos": "float32[N,6] in 0.1..0.9",
    "prob": "float32[N,6] probabilities",
    "seq": "float32[N,5,6]",
    "img": "float32[N,4,7,9]",
    "vol": "float32[N,2,4,5,6]",
    "label": "int64[N,1] in 0..6",
    "ids": "int64[N,5] in 0..10",
    "index": "int32[3] = [2, 0, 3]",
    "a": "int32[N,6] in -9..10",
    "b": "int32[N,6] in 1..5",
    "words": "float32[9,6] lod [[2, 4, 3]]",
    "word_ids": "int64[9,1] in 0..10 lod [[2, 4, 3]]",
}
_SPECIFICATION = re.compile(r"(\w+)\[(.*?)\](?: in (\S+)\.\.(\S+)| (probabilities)| = (.*?))?(?: lod (.*))?")


def make_input(name, specification):
    """The array, the shape that a static graph declares, and the LoD lengths."""
    dtype, dims, low, high, probabilities, written, lod = _SPECIFICATION.fullmatch(specification).groups()
    declared = [-1 if size.strip() == "N" else int(size) for size in dims.split(",")]
    shape = [4 if size < 0 else size for size in declared]
    rng = np.random.RandomState(zlib.crc32(name.encode()))
    if written:
        array = np.array(ast.literal_eval(written)).reshape(shape)
    elif low:
        array = rng.uniform(float(low), float(high), shape)
        array = array if dtype.startswith("float") else np.floor(array)
    elif probabilities:
        array = rng.uniform(0.05, 1, shape)
        array /= array.sum(-1, keepdims=True)
    else:
        array = rng.rand(*shape) < 0.5 if dtype == "bool" else rng.normal(size=shape)
    if lod:
        declared[0] = -1
    return array.astype(dtype), declared, ast.literal_eval(lod) if lod else None


def make_parameter(name, initial):
    """The same values on every version for this name. What starts at one, a variance say, stays positive."""
    values = np.random.RandomState(zlib.crc32(name.encode())).uniform(-0.5, 0.5, initial.shape)
    return (values + np.all(initial == 1)).astype(initial.dtype)
