"""Pictures to send, and those that a request to the scripted model holds."""

import base64
import io

from PIL import Image


def picture(size=(64, 48), kind="png", colour="red", mode="RGB", **options):
    Image.new(mode, size, colour).save(saved := io.BytesIO(), kind, **options)
    return saved.getvalue()


def as_base64(data):
    return base64.b64encode(data).decode()


def images_of(message):
    """In Ollama's form or OpenAI's."""
    parts = message["content"] if isinstance(message["content"], list) else []
    urls = [part["image_url"]["url"] for part in parts if "image_url" in part]
    texts = message.get("images") or [url.partition(",")[2] for url in urls]
    return [Image.open(io.BytesIO(base64.b64decode(text))) for text in texts]


def seen(request):
    return [image for message in request["messages"] for image in images_of(message)]
