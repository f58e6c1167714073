"""Tensor dataflow: an abstract interpreter turns a file into the graph that its code would build.

`entries.trace_of` runs a file and gives a `graph.Trace`. `flags` says which of its tensors are stopped, and `gradients`
where each backward pass goes, by means of `walks`. The rest is the interpreter:

- `values`, `state`: what a variable can hold, and the state of one run.
- `statements`, `expressions`, `arithmetic`, `scalars`, `calls`, `objects`, `containers`, `python_calls`: Python.
- `registries`, `lookups`, `configs`, `fragments`: how toolkits choose their models, and code without its imports.
- `paddle_calls`, `layers`, `sublayers`, `control_flow`, `programs`, `dtypes`: Paddle's functions and classes.
- `building`: adding to the trace.
- `relevance`, `long_collections`: which code need not be run, and which values cost too much to follow.
"""
