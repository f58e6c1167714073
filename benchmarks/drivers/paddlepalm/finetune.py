"""Fine-tunes a small BERT or ERNIE with one of PALM's heads, and predicts from its checkpoint."""

import json
import sys

import paddlepalm as palm
from synthetic import TRANSFORMER, VOCABULARY, random, sentence, write_lines

WIDTH, LENGTH, ROWS = TRANSFORMER["hidden_size"], 16, 20
TAGS = ["B-NAME", "I-NAME", "O"]
vocabulary = write_lines("vocabulary.txt", VOCABULARY)


def classify(phase):
    rows = ["label\ttext_a", *(f"{row % 2}\t{sentence()}" for row in range(ROWS))]
    reader = palm.reader.ClassifyReader(vocabulary, LENGTH, seed=1, phase=phase)
    return rows, reader, palm.backbone.BERT.from_config(TRANSFORMER, phase), palm.head.Classify(2, WIDTH, phase=phase)


def match(phase):
    rows = ["text_a\ttext_b\tlabel", *(f"{sentence()}\t{sentence()}\t{row % 2}" for row in range(ROWS))]
    reader = palm.reader.MatchReader(vocabulary, LENGTH, seed=1, phase=phase)
    return rows, reader, palm.backbone.ERNIE.from_config(TRANSFORMER, phase), palm.head.Match(2, WIDTH, phase=phase)


def tag(phase):
    rows = ["text_a\tlabel"]
    for words in (sentence().split() for _ in range(ROWS)):
        rows.append("\2".join(words) + "\t" + "\2".join(random.choice(TAGS, len(words))))
    tags = write_lines("tags.json", [json.dumps({name: number for number, name in enumerate(TAGS)})])
    reader = palm.reader.SequenceLabelReader(vocabulary, LENGTH, tags, seed=1, phase=phase)
    head = palm.head.SequenceLabel(len(TAGS), WIDTH, phase=phase)
    return rows, reader, palm.backbone.ERNIE.from_config(TRANSFORMER, phase), head


def parts(phase):
    rows, reader, backbone, head = {"classify": classify, "match": match, "tag": tag}[sys.argv[1]](phase)
    reader.load_data(write_lines(f"{phase}.tsv", rows), batch_size=4, num_epochs=1)
    reader.register_with(backbone)
    return reader, backbone, head


trainer = palm.Trainer("task")
reader, backbone, head = parts("train")
loss = trainer.build_forward(backbone, head)
schedule = palm.lr_sched.TriangularSchedualer(warmup_steps=2, num_train_steps=6)
trainer.build_backward(palm.optimizer.Adam(loss, 0.001, schedule), weight_decay=0.01)
trainer.fit_reader(reader)
trainer.set_saver("saved", save_steps=4)
trainer.train(print_steps=1)

reader, backbone, head = parts("predict")
trainer.build_predict_forward(backbone, head)
trainer.load_predict_model("saved/ckpt.step4")
trainer.fit_reader(reader, phase="predict")
trainer.predict("predictions")
