"""Trains PP-HumanSeg-Lite with cross-entropy and the Lovasz loss, evaluates and exports it, and runs the export."""

import paddle
from paddleseg import core, datasets, models, transforms
from synthetic import CLASSES, SIDE, pictures, show, write_lines

files = write_lines("files.txt", [f"{image} {mask}" for image, mask, _, _ in pictures(4)])
training, validation = (
    datasets.Dataset([transforms.Normalize()], "data", len(CLASSES) + 1, mode, train_path=files, val_path=files)
    for mode in ("train", "val")
)
model = models.PPHumanSegLite(len(CLASSES) + 1)
schedule = paddle.optimizer.lr.PolynomialDecay(0.001, decay_steps=4, end_lr=0)
optimizer = paddle.optimizer.Momentum(schedule, parameters=model.parameters(), weight_decay=4e-5)
loss = models.MixedLoss([models.CrossEntropyLoss(), models.LovaszSoftmaxLoss()], [0.8, 0.2])
core.train(model, training, validation, optimizer, iters=3, log_iters=1, losses={"types": [loss], "coef": [1]})

model.eval()
specification = paddle.static.InputSpec([None, 3, SIDE, SIDE], "float32")
paddle.jit.save(paddle.jit.to_static(model, input_spec=[specification]), "exported/model")
image = paddle.to_tensor(validation[0][0][None])
show("prediction", paddle.jit.load("exported/model")(image).numpy().mean(axis=(0, 2, 3)))
