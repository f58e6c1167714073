"""Parts for Paddle 2.6 only."""
