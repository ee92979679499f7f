"""Attaches the images that the user names during a task: in feedback, an answer or a correction."""

from itertools import takewhile

from ..prompts.transcript import contents
from ..services.attachments import attached
from .extension import Extension, Step


def _images_in_new_notes(step: Step) -> str:
    unread = takewhile(lambda each: each["kind"] not in ("reply", "request"), reversed(step.transcript))
    notes = "\n".join(reversed(contents(list(unread), "note")))
    return attached(step.context.workspace.root, notes, typed=notes)


IMAGES = Extension(before_model=_images_in_new_notes)
