"""Running the code on real Paddle: runtimes, the probe inside them, and comparison."""
