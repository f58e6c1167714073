"""Code that reads a program's operators, prunes it, or writes its description out."""

import ast

from ....analysis.program.calls import receiver_of
from ....analysis.usage.operator_lists import OperatorReads, is_one_of_all_blocks, operator_reads
from ....analysis.values import Kind
from ..engine import REMOVE, STATIC, Call, Decline, Example, Manual, Script, Site, api, method, syntax
from .example_model import with_model
from .program_members import EDITS_BY_HAND, static_receiver

# Rewritten layers build these under the same name, slots and attributes.
_KEPT_TYPES = frozenset(
    "conv2d conv3d conv2d_transpose batch_norm layer_norm affine_channel pool2d relu py_func feed fetch".split()
)
_KEPT_ON_2_6 = _KEPT_TYPES | {"mul", "read", "while"}
_KEPT_ATTRIBUTES = frozenset("groups strides paddings dilations epsilon momentum".split())
_READABLE = frozenset("type input output input_arg_names output_arg_names attr".split())

_LAYERS = Script("""
    image = fluid.data("image", [None, 2, 4, 4])
    h = layers.pool2d(layers.batch_norm(layers.conv2d(image, 4, 3, padding=1, groups=2), act="relu"), 2)
    layers.cond(layers.reduce_sum(h) > 0, lambda: layers.relu(h), lambda: h)
    layers.conv2d_transpose(layers.layer_norm(h), 2, filter_size=2, stride=2)
    layers.affine_channel(h, *(layers.create_parameter([4], "float32", name) for name in ("gain", "shift")))
    layers.conv3d(fluid.data("video", [None, 1, 2, 2, 2]), 2, 1)
    program, result = fluid.default_main_program(), []
    for block in program.blocks:
        for op in list(block.ops):
            if op.type in ("conv2d", "conv3d", "conv2d_transpose"):
                result.append([op.input("Filter"), op.attr("strides"), op.attr("groups"), len(op.output("Output"))])
            elif op.type == "batch_norm":
                result.append([op.input(slot) for slot in ("Scale", "Bias", "Mean", "Variance")])
            elif op.type == "affine_channel":
                result.append(op.input("Scale") + op.input("Bias"))
            elif op.type in ["relu", "pool2d", "layer_norm", "py_func"]:
                result.append(len(op.input("X")))
    result.append([each.input("Input") for each in program.global_block().ops if "conv2d" == each.type])
""")


@syntax(
    "block-operators",
    [ast.Attribute],
    lambda node: node.attr == "ops" and isinstance(node.ctx, ast.Load),
    _LAYERS,
    Example("x + y\nx.block.ops[-1].type", left_on=("3",)),
    modes=STATIC,
)
def block_operators(site: Site) -> str | None:
    """For Paddle 3, views that read like operators. A search for a type that rewritten layers lack gets a TODO."""
    node = site.node
    is_on_3 = site.may_be_static_on_3
    if not isinstance(node, ast.Attribute) or site.mode == "dygraph" or (site.dialect.has_modern_names and not is_on_3):
        return None
    if site.value_at(node.value).likely.may_be_modern and not site.dialect.has_modern_names:
        return None
    if not site.value_at(node.value).seems(Kind.BLOCK):
        return None
    reads = operator_reads(site.module, node)
    kept = (_KEPT_TYPES if is_on_3 else _KEPT_ON_2_6) | ({"depthwise_conv2d"} if "conv2d" in reads.types else set())
    if lost := sorted(reads.types - kept):
        raise Decline(
            f"rewritten layers may build other operators than `{lost[0]}`, and this search would then find nothing. "
            "Keep a list of the variables where the layers are built, and use that."
        )
    if is_on_3 and not _only_reads(reads):
        raise Decline(EDITS_BY_HAND)
    if reads.has_other_type_use or reads.takes_position or reads.is_handed_on or not reads.types:
        site.note(
            "rewritten layers build other operators than before, and more of them. They also lack the slots that they "
            "do not use, such as a convolution's `Bias`, and `op.input` raises for those."
        )
    elif "conv2d" in reads.types:
        site.note("a convolution that was a `depthwise_conv2d`, through `use_cudnn=False`, may now be a `conv2d`.")
    if not is_on_3:
        return None
    site.bind(block=node.value)
    is_walk = is_one_of_all_blocks(site.module, node.value)
    return "support.operators_of(block, with_inner_blocks=True)" if is_walk else "support.operators_of(block)"


def _only_reads(reads: OperatorReads) -> bool:
    is_followed = not (reads.is_handed_on or reads.takes_position)
    return is_followed and reads.members <= _READABLE and reads.attributes <= _KEPT_ATTRIBUTES


def _is_program(call: Call) -> bool:
    receiver = static_receiver(call)
    return receiver is not None and call.value_at(receiver).seems(Kind.PROGRAM)


@method(
    "Program._prune(targets)",
    with_model("""
        result = []
        for pruned in (main._prune(targets=[prediction]), test.clone()._prune(prediction.name)):
            result += exe.run(pruned, {"x": batch["x"]}, [prediction, hidden.name])
            for name in ("x", "y"):
                try:
                    result.append(pruned.global_block().var(name).name)
                except ValueError:
                    result.append("pruned")
        result.append(step())
    """),
)
def prune(call: Call) -> str | None:
    """For Paddle 3, a pruned clone from which the original's variables can be fetched."""
    return "support.pruned(self, targets)" if _is_program(call) else None


_STAMPED = with_model("""
    copy = test.clone()
    copy.desc.flush()
    copy.desc._set_version()
    fluid.core.save_op_compatible_info(copy.desc)
    result = b"fc_1.w_0" in copy.desc.serialize_to_string()
""")
api(
    "core.save_op_compatible_info(program_desc)",
    REMOVE,
    _STAMPED,
    drop="program_desc",
)


def _described_program(call: Call) -> ast.expr | None:
    """The `program` of `program.desc.method()`, in static code for Paddle 3."""
    desc = receiver_of(call.node)
    if not (isinstance(desc, ast.Attribute) and desc.attr == "desc" and call.may_be_static_on_3):
        return None
    return desc.value if call.value_at(desc.value).seems(Kind.PROGRAM) else None


@method("core.ProgramDesc._set_version()", _STAMPED)
@method("core.ProgramDesc.flush()", _STAMPED)
def stamp(call: Call) -> str | None:
    """For Paddle 3, nothing: a program is stamped as it is serialized."""
    return REMOVE if _described_program(call) else None


@method("core.ProgramDesc.serialize_to_string()", _STAMPED)
def serialize(call: Call) -> str | None:
    """For Paddle 3, the program as JSON."""
    if not (program := _described_program(call)):
        return None
    call.bind(program=program)
    call.note("these bytes are now JSON, which Paddle 3 reads from a file whose name ends in `.json`.")
    return "support.serialized_program(program)"


api(
    "Program.parse_from_string",
    "paddle.static.Program.parse_from_string",
    Script(
        "result = fluid.Program.parse_from_string(fluid.Program().desc.serialize_to_string()).num_blocks",
        left_on=("3",),
    ),
    on3=Manual(
        "Paddle 3 parses no program from bytes. Use `paddle.static.load_inference_model`; --target 2.6 keeps it."
    ),
)
