"""What memeforge may do only in a process of its own, since it would surprise a program that imported it."""

import sys


def import_less() -> None:
    """albumentations imports torch for two transforms that memeforge cannot use: over a second, and 400 MB."""
    sys.modules.setdefault("albumentations.pytorch", None)  # type: ignore[arg-type]
