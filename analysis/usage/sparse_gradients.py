"""Whether a graph that a file trains may hold a parameter with a sparse gradient."""

from ..program.module import Module, per_module
from ..program.whole_programs import program_mentions, scripts_running
from .executors import may_run_graph

_SPARSE_OPERATORS = ("sparse", "embedding", "Embedding", "lookup_table", "hsigmoid", "nce(", "'nce'", '"nce"')
_LOAD_GRAPHS = ("load_inference_model", "parse_from_string", "load_op_library")


@per_module
def may_have_sparse_gradients(module: Module) -> bool:
    """False only if no graph runs, or all the code of the file's scripts is in sight and shows no sign of one."""
    scripts = scripts_running(module)
    has_sign = any(program_mentions(each, *_SPARSE_OPERATORS, *_LOAD_GRAPHS) for each in scripts)
    return (has_sign or not scripts) and may_run_graph(module)
