"""The work on a file grows in step with its length. It is counted in function calls, which no other load disturbs."""

import pytest

from kit.work import calls_to_migrate

PARTS = {
    "training loops": """
net{i} = fluid.dygraph.Linear(2, 2)
optimizer{i} = fluid.optimizer.SGD(0.1, parameter_list=net{i}.parameters())
for loss in losses:
    loss.backward()
    optimizer{i}.minimize(loss)
    net{i}.clear_gradients()
""",
    "gradients that are read": """
x{i} = fluid.dygraph.to_variable(array)
x{i}.backward()
print(x{i}.gradient())
""",
    "layers with their own train": """
class Net{i}(fluid.dygraph.Layer):
    def train(self):
        self.inner.forward(self.probe)
""",
    "optimizers in no known mode": """
def make{i}(loss, scope):
    optimizer = fluid.optimizer.Adam(0.1)
    optimizer.minimize(loss)
    scope.find_var(loss.name)
    return optimizer._global_learning_rate()
""",
}


@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
def test_ten_times_the_code_takes_at_most_twelve_times_the_work(part):
    calls_to_migrate(part, 1)  # Loads the declarations and the helpers.
    assert calls_to_migrate(part, 100) <= 12 * calls_to_migrate(part, 10)
