"""Trains, evaluates and exports PaddleX's YOLOv3, and predicts with the export."""

import paddlex
from paddlex.det import transforms
from synthetic import CLASSES, SIDE, pictures, show, write_lines

ANNOTATION = """<annotation><size><width>{side}</width><height>{side}</height></size><object><name>{name}</name>
<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object></annotation>"""

rows = []
for image, _, label, box in pictures(4):
    write_lines(f"{image}.xml", [ANNOTATION.format(*box, side=SIDE, name=CLASSES[label])])
    rows.append(f"{image} {image}.xml")
files, labels = write_lines("files.txt", rows), write_lines("labels.txt", CLASSES)


def dataset():
    steps = transforms.Compose([transforms.Resize(SIDE, "NEAREST"), transforms.Normalize()])
    return paddlex.datasets.VOCDetection("data", files, labels, steps, num_workers=1, parallel_method="thread")


model = paddlex.det.YOLOv3(len(CLASSES), "MobileNetV1", nms_keep_topk=3, train_random_shapes=[SIDE])
model.train(1, dataset(), 2, dataset(), log_interval_steps=1, pretrain_weights=None, warmup_steps=1)
model.export_inference_model("exported")
show("prediction", [box["score"] for box in paddlex.load_model("exported").predict("data/0.png")])
