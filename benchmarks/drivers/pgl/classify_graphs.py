"""Trains, evaluates and exports a classifier of graphs, made of one of PGL's layers and its pooling."""

import sys

import numpy as np
import paddle.fluid as fluid
import pgl
from synthetic import random, show

WIDTH = 8
LAYERS = {
    "gcn": lambda graph, x: pgl.layers.gcn(graph, x, WIDTH, "relu", "gcn"),
    "gat": lambda graph, x: pgl.layers.gat(graph, x, 4, "elu", "gat", num_heads=2, feat_drop=0.2, attn_drop=0.2),
    "gin": lambda graph, x: pgl.layers.gin(graph, x, WIDTH, "relu", "gin", train_eps=True),
    "gaan": lambda graph, x: pgl.layers.gaan(graph, x, 3, 3, 4, WIDTH, 2, "gaan"),
    "gen_conv": lambda graph, x: pgl.layers.gen_conv(graph, x, "gen", beta="dynamic"),
    "gcnii": lambda graph, x: pgl.layers.gcnii(graph, x, "gcnii", "relu", k_hop=2, dropout=0.2),
}
#: An export takes only the inputs that it reads: these, and what each layer adds.
INPUTS = "node_feat/x edges_src num_nodes num_edges graph_lod"
MORE_INPUTS = {
    "gcn": "edges_dst",
    "gat": "edges_dst uniq_dst uniq_dst_count",
    "gin": "edges_dst",
    "gaan": "edges_dst uniq_dst uniq_dst_count",
    "gen_conv": "uniq_dst uniq_dst_count",
    "gcnii": "edges_dst indegree",
}


def ring(label):
    """With a chord from every second node, so that the nodes differ in degree."""
    size = random.randint(4, 8)
    edges = [(node, (node + 1) % size) for node in range(size)]
    edges += [(node, (node + 2) % size) for node in range(0, size, 2)]
    features = (random.randn(size, 5) + label).astype("float32")
    return pgl.graph.Graph(num_nodes=size, edges=edges, node_feat={"x": features})


def batch():
    labels = random.randint(0, 2, (4, 1)).astype("int64")
    feed = graph.to_feed(pgl.graph.MultiGraph([ring(label) for label in labels[:, 0]]))
    return {**feed, "label": labels}


graph = pgl.graph_wrapper.GraphWrapper("graph", node_feat=[("x", [None, 5], "float32")])
label = fluid.data("label", [None, 1], "int64")
nodes = LAYERS[sys.argv[1]](graph, fluid.layers.fc(graph.node_feat["x"], WIDTH))
logits = fluid.layers.fc(pgl.layers.graph_pooling(graph, nodes, "average"), 2)
loss = fluid.layers.mean(fluid.layers.softmax_with_cross_entropy(logits, label))
accuracy = fluid.layers.accuracy(fluid.layers.softmax(logits), label)
test_program = fluid.default_main_program().clone(for_test=True)
fluid.optimizer.Adam(0.01).minimize(loss)

executor = fluid.Executor(fluid.CPUPlace())
executor.run(fluid.default_startup_program())
for _ in range(6):
    show("loss", executor.run(feed=batch(), fetch_list=[loss]))
held_out = batch()
show("evaluation", executor.run(test_program, feed=held_out, fetch_list=[loss, accuracy]))

inputs = [f"graph/{name}" for name in f"{INPUTS} {MORE_INPUTS[sys.argv[1]]}".split()]
fluid.io.save_inference_model("exported", inputs, [logits], executor, test_program)
program, names, outputs = fluid.io.load_inference_model("exported", executor)
show("prediction", np.array(executor.run(program, feed={name: held_out[name] for name in names}, fetch_list=outputs)))
