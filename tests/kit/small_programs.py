"""The smallest programs on which each command has something to say."""

RULE = "index-gradient"

# The index on line 6 asks for a gradient.
FAULTY = """\
import paddle.fluid as fluid

def pick(table, query):
    score = fluid.layers.fc(query, 1)
    index = fluid.layers.cast(score * 5.9, "int32")
    rows = fluid.layers.gather(table, index)
    return rows
"""
REPAIR = "index.stop_gradient = True"

OLD = """\
import paddle.fluid as fluid

def activate(x):
    # Keep this comment.
    hidden = fluid.layers.relu(x)
    return fluid.layers.tanh(fluid.layers.relu(hidden))
"""

# Nothing in modern Paddle equals the use on line 4.
MANUAL = """\
import paddle.fluid as fluid

def distribute():
    return fluid.DistributeTranspiler()
"""

# For Paddle 3, a layer that creates named parameters needs the support module.
STATIC = """\
import paddle.fluid as fluid

def network(image):
    return fluid.layers.conv2d(image, 4, 3)
"""
