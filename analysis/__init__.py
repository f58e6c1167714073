"""What the code means: names, call arguments, constants and tensor flow. Changes nothing."""
