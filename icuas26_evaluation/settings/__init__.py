"""Every parameter of the referee, and the layers that set them."""

from icuas26_evaluation.settings.schema import Settings

__all__ = ["Settings"]
