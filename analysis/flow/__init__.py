"""Tensor dataflow: an abstract interpreter turns a file into the graph that its code would build.

`entries.trace_of` runs a file and gives a `graph.Trace`; `gradients` says what a backward pass does in it.
"""
