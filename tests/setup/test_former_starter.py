"""A user who set up SmolLM2, the starter before Granite."""

from app.core.paths import config_file
from app.core.settings import Settings
from app.graph.agent import graph
from app.setup import catalog, offers
from tests.support.script import SMALL

CONFIG = """format = 1
model = "smollm2-1.7b-instruct"
context_window = 8192
embed_model = "all-minilm-l6-v2"
"""


def notices_of_a_task():
    events = [
        event for _, event in graph.stream({"messages": "thanks"}, stream_mode="custom", subgraphs=True)
    ]
    assert events[-1]["status"] == "answered"
    return [event["content"] for event in events if event["type"] == "notice"]


def test_it_keeps_working_and_the_new_one_is_mentioned_once(model, workspace):
    config_file().parent.mkdir(parents=True)
    config_file().write_text(CONFIG)
    model.models, model.capabilities, model.show = ["smollm2-1.7b-instruct"], ["completion"], SMALL
    model.fallback = "You are welcome."
    [notice] = notices_of_a_task()
    assert catalog.STARTER.chat.name in notice and "setup --starter" in notice
    assert notices_of_a_task() == []
    assert config_file().read_text() == CONFIG


def test_setup_still_installs_it_by_name():
    pair = offers.named_pair(Settings(), None, "smollm2-1.7b-instruct")
    assert [model.source.repository for model in pair.models] == [
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "sentence-transformers/all-MiniLM-L6-v2",
    ]
