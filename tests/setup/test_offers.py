"""Models that setup installs by name."""

from app.core.settings import Settings
from app.setup import offers


def test_a_model_outside_the_menu_comes_from_its_pinned_source():
    pair = offers.named_pair(Settings(), None, "smollm2-1.7b-instruct")
    assert [model.source.repository for model in pair.models] == [
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "sentence-transformers/all-MiniLM-L6-v2",
    ]
