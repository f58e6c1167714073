from collections.abc import Iterator

from ....analysis.dialects.operators import PARAMETER
from ....analysis.flow.graph import Location
from ....analysis.program.names import assigned_value
from ....analysis.usage.layer_lists import can_be_layer_list
from ..faults import Action, Repair
from ..rule import PassFacts, RuleExample, Symptom, repair

_TOWER = """
    class Tower(fluid.dygraph.Layer):
        def __init__(self):
            super().__init__()
            self.floors = {}

        def forward(self, x):
            return self.floors[{}](x)
    """
_FLOORS = "[fluid.dygraph.Linear(3, 3)]"
_EXAMPLES = [
    RuleExample(
        "the layers are in a plain list.",
        _TOWER.format(_FLOORS, 0),
        _TOWER.format(f"fluid.dygraph.LayerList({_FLOORS})", 0),
    ),
    RuleExample("a `LayerList` takes no negative index.", _TOWER.format(_FLOORS, -1), _TOWER.format(_FLOORS, -1)),
    RuleExample(
        "each layer is registered too.", _TOWER.format('[self.add_sublayer("a", fluid.dygraph.Linear(3, 3))]', 0)
    ),
]


@repair("unregistered-layers", applies=lambda dialect: dialect.has_newer_dygraph, examples=_EXAMPLES, is_unsafe=True)
def unregistered_layers(facts: PassFacts) -> Iterator[Symptom]:
    """A Layer holds others in a plain list, tuple or dict, so they are missing from its `parameters()`.

    No optimizer updates them, and no checkpoint has them. The repair makes the list a `LayerList`, which also adds keys
    to the `state_dict`: checkpoints from before the repair lack those.
    """
    if not (facts.trace.uses_newer_dygraph or facts.is_release_named):
        return  # Before 1.7 an optimizer took every parameter.
    holders: dict[Location, None] = {}
    for op in facts.backward.reached if any(layer.is_unregistered for layer in facts.trace.layers) else ():
        if any(use.tensor.op.name == PARAMETER and facts.is_free(use) for use in op.gradient_inputs):
            for depth, layer in enumerate(op.layers):
                is_asked = any(inner.gave_parameters for inner in op.layers[depth:])
                if layer.plain_holder and layer.is_unregistered and not is_asked:
                    holders[layer.plain_holder.site] = None
    for module, target in holders:
        makers = {layer.site.node for layer in facts.trace.layers}
        value = assigned_value(module, target)
        yield Symptom(
            facts.stand_in("collection", Location(module, value or target), None),
            None,
            "the Layers in this collection are missing from `parameters()`, so they never train",
            None,
            (Repair(Action.AS_LAYER_LIST),) if can_be_layer_list(module, target, makers) else (),
            "Pass each to `self.add_sublayer`.",
        )
