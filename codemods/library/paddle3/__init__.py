"""What static graphs need on Paddle 3. These parts are too many to paste, and always go into a support module."""
