"""Fine-tunes, evaluates and exports one of PaddleHub's tasks, on a small network in place of a downloaded module."""

import sys

import paddle.fluid as fluid
import paddlehub as hub
from paddlehub.dataset.base_cv_dataset import BaseCVDataset
from paddlehub.dataset.base_nlp_dataset import BaseNLPDataset
from synthetic import CLASSES, SIDE, VOCABULARY, pictures, sentence, write_lines

LENGTH = 8


def config(strategy):
    return hub.RunConfig(log_interval=1, use_cuda=False, checkpoint_dir="saved", batch_size=4, strategy=strategy)


def images():
    write_lines("files.txt", [f"{image} {label}" for image, _, label, _ in pictures(16)])
    dataset = BaseCVDataset("data", "files.txt", "files.txt", label_list=CLASSES)
    image = fluid.data("image", [None, 3, SIDE, SIDE], "float32")
    maps = fluid.layers.batch_norm(fluid.layers.conv2d(image, 8, 5, stride=4, bias_attr=False), act="relu")
    task = hub.ImageClassifierTask(
        feature=fluid.layers.pool2d(maps, pool_type="avg", global_pooling=True),
        num_classes=len(CLASSES),
        feed_list=[image.name],
        data_reader=hub.reader.ImageClassificationReader(SIDE, SIDE, dataset),
        config=config(hub.DefaultFinetuneStrategy(learning_rate=0.01)),
    )
    return task, ["data/0.png", "data/1.png"]


def texts():
    write_lines("texts.tsv", [f"{sentence()}\t{CLASSES[row % 2]}" for row in range(16)])
    tokenizer = hub.BertTokenizer(write_lines("vocabulary.txt", VOCABULARY))
    dataset = BaseNLPDataset(
        "data", "texts.tsv", "texts.tsv", label_list=CLASSES, tokenizer=tokenizer, max_seq_len=LENGTH
    )
    tokens = fluid.data("input_ids", [None, LENGTH, 1], "int64")
    task = hub.TextClassifierTask(
        num_classes=len(CLASSES),
        dataset=dataset,
        token_feature=fluid.layers.embedding(tokens, [len(VOCABULARY), 8]),
        network="bow",
        config=config(hub.AdamWeightDecayStrategy(learning_rate=0.01, warmup_proportion=0.5)),
    )
    return task, [tokenizer.encode(text=sentence(), max_seq_len=LENGTH) for _ in range(2)]


task, unseen = {"images": images, "texts": texts}[sys.argv[1]]()
task.finetune_and_eval()
print(task.predict(unseen, return_result=True))
