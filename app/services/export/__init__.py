"""Conversations as examples for fine-tuning."""

from .chat_format import Toolbox, examples

__all__ = ["Toolbox", "examples"]
