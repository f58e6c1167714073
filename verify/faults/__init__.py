"""Why a backward pass failed, or would fail on an older Paddle, told from the graph that was really built."""
