"""Trains, evaluates and exports one of PaddleX's classifiers, and predicts with the export."""

import sys

import paddlex
from paddlex.cls import transforms
from synthetic import CLASSES, pictures, show, write_lines

files = write_lines("files.txt", [f"{image} {label}" for image, _, label, _ in pictures(8)])
labels = write_lines("labels.txt", CLASSES)


def dataset():
    steps = transforms.Compose([transforms.Normalize()])
    return paddlex.datasets.ImageNet("data", files, labels, steps, num_workers=1, parallel_method="thread")


model = getattr(paddlex.cls, sys.argv[1])(num_classes=len(CLASSES))
model.train(1, dataset(), 4, dataset(), log_interval_steps=1, pretrain_weights=None, learning_rate=0.001)
model.export_inference_model("exported")
show("prediction", paddlex.load_model("exported").predict("data/0.png")[0]["score"])
