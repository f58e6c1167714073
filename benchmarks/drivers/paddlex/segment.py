"""Trains, evaluates and exports one of PaddleX's segmenters, and predicts with the export."""

import sys

import paddlex
from paddlex.seg import transforms
from synthetic import CLASSES, pictures, show, write_lines

OPTIONS = {"DeepLabv3p": {"backbone": "MobileNetV2_x0.25"}, "FastSCNN": {}}

files = write_lines("files.txt", [f"{image} {mask}" for image, mask, _, _ in pictures(8)])
labels = write_lines("labels.txt", ["background", *CLASSES])


def dataset():
    steps = transforms.Compose([transforms.Normalize()])
    return paddlex.datasets.SegDataset("data", files, labels, steps, num_workers=1, parallel_method="thread")


model = getattr(paddlex.seg, sys.argv[1])(num_classes=len(CLASSES) + 1, **OPTIONS[sys.argv[1]])
model.train(1, dataset(), 4, dataset(), log_interval_steps=1, pretrain_weights=None, learning_rate=0.001)
model.export_inference_model("exported")
show("prediction", paddlex.load_model("exported").predict("data/0.png")["score_map"].mean(axis=(0, 1)))
