"""An agent for any of PARL's algorithms, which learns from made-up transitions."""

import paddle.fluid as fluid
import parl
from parl import layers
from synthetic import random, show

OBSERVATIONS, ACTIONS, BATCH = 4, 3, 8


class Network(parl.Model):
    def __init__(self, outputs, activation=None):
        self.hidden = layers.fc(size=16, act="tanh")
        self.output = layers.fc(size=outputs, act=activation)

    def forward(self, x):
        return self.output(self.hidden(x))


class Agent(parl.Agent):
    def __init__(self, algorithm, learn, inputs):
        """`learn` takes a variable for each of `inputs` and returns the losses. `inputs` has each shape and dtype."""
        self.build_losses, self.inputs = learn, inputs
        super().__init__(algorithm)

    def build_program(self):
        self.predict_program, self.learn_program = fluid.Program(), fluid.Program()
        with fluid.program_guard(self.predict_program):
            self.prediction = self.alg.predict(fluid.data("obs", [None, OBSERVATIONS], "float32"))
        with fluid.program_guard(self.learn_program):
            variables = [fluid.data(name, [None, *shape], dtype) for name, (shape, dtype) in self.inputs.items()]
            self.losses = self.build_losses(*variables)

    def learn(self):
        feed = {name: sample(shape, dtype) for name, (shape, dtype) in self.inputs.items()}
        return self.fluid_executor.run(self.learn_program, feed=feed, fetch_list=self.losses)

    def predict(self, obs):
        return self.fluid_executor.run(self.predict_program, feed={"obs": obs}, fetch_list=[self.prediction])


def sample(shape, dtype):
    if dtype == "float32":
        return random.uniform(-1, 1, [BATCH, *shape]).astype(dtype)
    return random.randint(0, 2 if dtype == "bool" else ACTIONS, [BATCH, *shape]).astype(dtype)


def train_and_export(agent, synchronize=None):
    for step in range(6):
        if synchronize and step % 2 == 0:
            synchronize()
        show("losses", agent.learn())
    obs, executor = sample([OBSERVATIONS], "float32"), agent.fluid_executor
    show("evaluation", agent.predict(obs))

    agent.save("checkpoint")
    agent.learn()
    agent.restore("checkpoint")
    show("restored", agent.predict(obs))

    fluid.io.save_inference_model("exported", ["obs"], [agent.prediction], executor, agent.predict_program)
    program, _, outputs = fluid.io.load_inference_model("exported", executor)
    show("prediction", executor.run(program, feed={"obs": obs}, fetch_list=outputs))
