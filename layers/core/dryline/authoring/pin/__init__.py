"""Real calls, pinned as cases."""

from dryline.authoring.pin.pinner import Pinned, Pinner

__all__ = ["Pinned", "Pinner"]
