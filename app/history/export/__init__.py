"""Conversations as examples for fine-tuning."""

from .chat_format import examples

__all__ = ["examples"]
