"""How far two trials are apart, and where they part."""
