"""Functions of `fluid.layers` that are taken by a computed name, as in `getattr(layers, config.activation)(x)`."""

from ....analysis.dialects import fluid_api
from ....analysis.usage.computed_names import is_asked_for_function_of_one, plain_getattr, possible_names
from ..engine import TARGETS, Decline, Example, Site, bind_wrapper, module_value
from ..engine.declarations import REGISTRY

_MOST_MEMBERS = 12
_ACTIVATIONS = """relu relu6 leaky_relu elu selu gelu swish hard_swish hard_sigmoid sigmoid tanh softmax softplus
    softsign brelu soft_relu stanh logsigmoid tanh_shrink hard_shrink softshrink thresholded_relu mish log_softmax"""


@module_value(
    "layers",
    f"[getattr(layers, name.strip())(x * 5) for name in {_ACTIVATIONS.split()}]",
    "[getattr(layers, name)(x, y) for name in ('elementwise_add', 'matmul') if name != 'matmul']",
    "[getattr(layers, 'reduce_%s' % how.strip())(x, dim=1) for how in ('sum', 'mean')]",
    """
    def activate(name):
        chosen = getattr(layers, name) if name else None
        known = getattr(layers, name, None)
        return chosen(x), known(x), getattr(layers, name.upper())(x) if hasattr(layers, name.upper()) else x
    activate('leaky_relu'.strip())
    """,
    Example("getattr(layers, 'fc'.strip())(x, 3)", left_on=TARGETS),
)
def layer_by_name(site: Site) -> str:
    """In `getattr(fluid.layers, name)`, a namespace of the functions that the name can mean. If that cannot be seen
    and the result is applied to one value, a namespace of the activations."""
    module, call = site.module, plain_getattr(site.module, site.node)
    pattern = possible_names(module, call.args[1]) if call else None
    if pattern:
        members = {name: fluid_api.member(site.name, name) for name in _names_in(site) if pattern.fullmatch(name)}
        if 0 < len(members) <= _MOST_MEMBERS:
            entries = (f"{name}={bind_wrapper(site, member)}" for name, member in members.items())
            return f"types.SimpleNamespace({', '.join(entries)})"
    if is_asked_for_function_of_one(module, site.node):
        site.note("the name is taken to be that of an activation. Any other now counts as missing.")
        return "support.Activations()"
    raise Decline(
        "the module is used as a value, so what is taken from it cannot be seen. Name each API that is needed."
    )


def _names_in(site: Site) -> list[str]:
    prefix = f"{site.name}."
    return sorted(name.removeprefix(prefix) for name in REGISTRY.apis if name.startswith(prefix))
