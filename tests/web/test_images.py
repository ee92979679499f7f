"""Images in `POST /chat`."""

import pytest

from tests.support.images import as_base64, picture, seen

pytestmark = pytest.mark.slow


def test_posted_images_reach_the_model_and_a_damaged_one_is_reported(server, model):
    model.capabilities.append("vision")
    model.replies("Two pictures.")
    photo = f"data:image/jpeg;base64,{as_base64(picture((50, 40), 'jpeg'))}"
    events = server.chat("What are these?", images=[as_base64(picture()), photo, "no image é"]).rest()
    assert events[-1]["status"] == "answered"
    assert [image.size for image in seen(model.at("answer")[0])] == [(64, 48), (50, 40)]
    assert any("damaged" in event["content"] for event in events if event["type"] == "notice")
