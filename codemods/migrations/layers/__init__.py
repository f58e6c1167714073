"""Network layers and losses that are called as functions, and their parameters."""
