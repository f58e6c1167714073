"""Trains one of RocketQA's encoders from random weights, saves it, and scores passages with it."""

import json
import sys

import paddle
import paddle.fluid as fluid
import rocketqa
from synthetic import TRANSFORMER, VOCABULARY, sentence, show, write_lines

paddle.enable_static()
kind = sys.argv.pop()  # RocketQA parses the command line too.
write_lines("vocabulary.txt", VOCABULARY)
write_lines("ernie.json", [json.dumps(TRANSFORMER)])

# In place of a downloaded checkpoint: one that has only the table of words.
main, startup, executor = fluid.Program(), fluid.Program(), fluid.Executor(fluid.CPUPlace())
with fluid.program_guard(main, startup):
    name = "query_word_embedding" if kind == "dual_encoder" else "word_embedding"
    fluid.layers.create_parameter([len(VOCABULARY), TRANSFORMER["hidden_size"]], "float32", name=name)
executor.run(startup)
fluid.io.save_params(executor, "data/weights", main)

settings = {
    "model_type": kind,
    "q_max_seq_len": 8,
    "p_max_seq_len": 14,
    "max_seq_len": 20,
    "model_conf_path": "ernie.json",
    "model_vocab_path": "vocabulary.txt",
    "model_checkpoint_path": "weights",
}
encoder = rocketqa.load_model(write_lines("model.json", [json.dumps(settings)]), batch_size=2)

columns = 5 if kind == "dual_encoder" else 3
rows = ["\t".join([*(sentence() for _ in range(columns)), str(row % 2)]) for row in range(8)]
encoder.train(write_lines("train.tsv", rows), 1, "saved", learning_rate=0.001, batch_size=2, log_folder="log")
show("scores", list(encoder.matching([sentence() for _ in range(4)], [sentence() for _ in range(4)])))
