"""``auto``: one configuration for every dataset. docs/auto.md states the method."""

from hgzoo.models.auto.model import Auto

__all__ = ["Auto"]
