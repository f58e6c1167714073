"""Trains a narrow PP-YOLO tiny, evaluates and exports it, and runs the export."""

import numpy as np
import paddle
from PIL import Image
from ppdet.core.workspace import create, load_config
from ppdet.data.transform import Gt2YoloTarget
from synthetic import SIDE, pictures, show, write_lines

ANCHORS, MASKS = [[16, 20], [24, 30], [36, 32], [48, 50]], [[2, 3], [0, 1]]
CONFIG = f"""
num_classes: 2
YOLOv3: {{backbone: MobileNet, neck: PPYOLOTinyFPN, yolo_head: YOLOv3Head, post_process: BBoxPostProcess}}
MobileNet: {{scale: 0.25, feature_maps: [6, 13]}}
PPYOLOTinyFPN: {{detection_block_channels: [32, 16], spp: true}}
YOLOv3Head: {{anchors: {ANCHORS}, anchor_masks: {MASKS}, loss: YOLOv3Loss}}
YOLOv3Loss: {{downsample: [32, 16], iou_loss: IouLoss}}
BBoxPostProcess:
  decode: {{name: YOLOBox, conf_thresh: 0.005, downsample_ratio: 32}}
  nms: {{name: MultiClassNMS, keep_top_k: 3, score_threshold: 0.005}}
"""


def sample(image, _, label, corners):
    left, top, right, bottom = np.array(corners) / SIDE
    return {
        "image": np.array(Image.open(f"data/{image}"), "float32").transpose(2, 0, 1) / 255,
        "gt_bbox": np.array([[(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]], "float32"),
        "gt_class": np.array([label], "int32"),
        "im_shape": np.array([SIDE, SIDE], "float32"),
        "scale_factor": np.ones(2, "float32"),
    }


def batch():
    samples = Gt2YoloTarget(ANCHORS, MASKS, [32, 16], num_classes=2)([sample(*each) for each in pictures(4)])
    return {key: paddle.to_tensor(np.stack([each[key] for each in samples])) for key in samples[0]}


load_config(write_lines("model.yml", [CONFIG]))
model = create("YOLOv3")
optimizer = paddle.optimizer.Momentum(0.0001, parameters=model.parameters())
for _ in range(3):
    loss = model(batch())["loss"]
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
    show("loss", loss.numpy())

model.eval()
shapes = {"image": [None, 3, SIDE, SIDE], "im_shape": [None, 2], "scale_factor": [None, 2]}
held_out = {key: value for key, value in batch().items() if key in shapes}
show("evaluation", model(held_out)["bbox"].numpy()[:, 1])

specification = {key: paddle.static.InputSpec(shape, "float32", key) for key, shape in shapes.items()}
paddle.jit.save(paddle.jit.to_static(model, input_spec=[specification]), "exported/model")
boxes, _ = paddle.jit.load("exported/model")(*(held_out[key] for key in sorted(shapes)))
show("prediction", boxes.numpy()[:, 1])
