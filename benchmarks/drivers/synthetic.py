"""Tiny data for the drivers, the same on every run. It is written below the current folder."""

from pathlib import Path

import numpy as np

WORDS = list("abcdefghijkl")
VOCABULARY = ["[PAD]", "[CLS]", "[SEP]", "[MASK]", "[UNK]", "-", *WORDS]
TRANSFORMER = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "vocab_size": len(VOCABULARY),
    "max_position_embeddings": 32,
    "type_vocab_size": 2,
    "sent_type_vocab_size": 2,
    "use_task_id": False,
    "hidden_act": "gelu",
    "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.1,
    "initializer_range": 0.2,
}
CLASSES = ["red", "green"]
SIDE = 64

random = np.random.RandomState(0)


def write_lines(name, lines):
    path = Path("data", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return str(path)


def sentence():
    return " ".join(random.choice(WORDS, random.randint(3, 6)))


def pictures(count):
    """Noise with a red or a green box. Yields the file, the file of its mask, the class, and the box's corners."""
    from PIL import Image

    Path("data").mkdir(exist_ok=True)
    for index in range(count):
        label = index % len(CLASSES)
        left, top = random.randint(2, 24, 2).tolist()
        right, bottom = random.randint(38, SIDE - 2, 2).tolist()
        image = random.randint(0, 160, (SIDE, SIDE, 3)).astype("uint8")
        image[top:bottom, left:right, label] += 90
        mask = np.zeros((SIDE, SIDE), "uint8")
        mask[top:bottom, left:right] = label + 1
        Image.fromarray(image).save(f"data/{index}.png")
        Image.fromarray(mask).save(f"data/{index}_mask.png")
        yield f"{index}.png", f"{index}_mask.png", label, (left, top, right, bottom)


def show(name, values):
    """Verification compares the numbers that a program prints."""
    print(name, *(f"{value:.4f}" for value in np.ravel(values)[:12]))
