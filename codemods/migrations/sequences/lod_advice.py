"""What Paddle 3 users are told about an API that reads or writes LoD."""

from ..engine import Manual


def needs_lod(instead: str) -> Manual:
    return Manual(f"Paddle 3 cannot run LoD sequences; `--target 2.6` handles this call. For Paddle 3, {instead}")
