"""What each family's makers advise. A row holds only what a server does not say, or says wrongly."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Family:
    name: str
    pattern: str
    """Searched for in a model's name, in lower case."""
    source: str
    """Where the row's values are from."""
    tried: bool = False
    """Mini Cursor has been run with a model of this family."""
    thinks: bool | None = None
    thinking_switch: Literal["on/off", "effort"] | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    thinking_temperature: float | None = None
    thinking_top_p: float | None = None
    demands: Mapping[str, object] = field(default_factory=dict)
    """Other fields of the profile."""


_MISTRAL = {"call_ids": "nine characters", "user_after_result": False}
_QWEN = {"least_temperature": 0.7, "min_p": 0.0}
_GLM = Family(
    "GLM",
    r"glm-?(4\.[7-9]|[5-9])",
    "GLM-4.7's model card on coding tasks as others quote it, and its chat template",
    thinks=True,
    thinking_switch="on/off",
    temperature=0.7,
    top_p=1.0,
)

FAMILIES = (
    Family(
        "Qwen3-Coder",
        r"qwen-?3[-_ ]?coder",
        "its model card as others quote it, and Ollama's source",
        thinks=False,
        temperature=0.7,
        top_p=0.8,
        top_k=20,
    ),
    Family(
        "Qwen3",
        r"qwen-?3(?!\.?\d)",
        "its README, and its model card as others quote it",
        thinks=True,
        thinking_switch="on/off",
        temperature=0.7,
        top_p=0.8,
        top_k=20,
        thinking_temperature=0.6,
        thinking_top_p=0.95,
        demands=_QWEN,
    ),
    Family(
        "Qwen3.5",
        r"qwen-?3\.[5-9]",
        "its model card's advice for coding as others quote it, and its chat template",
        thinks=True,
        thinking_switch="on/off",
        temperature=0.7,
        top_p=0.8,
        top_k=20,
        thinking_temperature=0.6,
        thinking_top_p=0.95,
        demands=_QWEN | {"presence_penalty": 1.5, "thinking_presence_penalty": 0.0},
    ),
    Family(
        "Qwen2.5-Coder",
        r"qwen-?2[._]5[-_ ]?coder",
        "its generation_config.json as others quote it",
        thinks=False,
        temperature=0.7,
        top_p=0.8,
        top_k=20,
    ),
    Family(
        "gpt-oss",
        r"gpt[-_ ]?oss",
        "its README, and Ollama's documentation",
        thinks=True,
        thinking_switch="effort",
        temperature=1.0,
        top_p=1.0,
        demands={"thinking_in_system": True},
    ),
    Family(
        "Devstral",
        r"devstral",
        "Mistral's advice as others quote it",
        thinks=False,
        temperature=0.15,
        demands=_MISTRAL,
    ),
    Family("Mistral", r"(mis|mix|minis|magis|codes)tral", "its chat template", demands=_MISTRAL),
    Family(
        "Gemma4",
        r"gemma-?4",
        "its model card as others quote it, and its chat template",
        thinks=True,
        thinking_switch="on/off",
        temperature=1.0,
        top_p=0.95,
        top_k=64,
        demands={"thinking_in_system": True},
    ),
    Family("Gemma", r"gemma-?3", "its model card as others quote it", temperature=1.0, top_p=0.95, top_k=64),
    # Granite's card advises no sampling. It thinks by another system text, which neither server switches.
    Family("Granite", r"granite", "its model card and chat template", tried=True),
    Family(
        "SmolLM",
        r"smollm-?3",
        "its model card",
        tried=True,
        thinks=True,
        thinking_switch="on/off",
        temperature=0.6,
        top_p=0.95,
        demands={"thinking_in_system": True},
    ),
    Family("SmolLM2", r"smollm-?2", "its chat template", tried=True, thinks=False),
    # With thinking off, its template adds `/nothink` to every user message, from the first on.
    replace(_GLM, name="GLM-4.6", pattern=r"glm-?4\.[56]", demands={"thinking_in_system": True}),
    _GLM,
    Family(
        "DeepSeek",
        r"deepseek-(chat|reasoner|v[34])",
        "its API's errors as others quote them",
        demands={"reasoning_back": True},
    ),
    Family("Gemini", r"gemini", "its API's errors as others quote them", demands={"signs_calls": True}),
    Family(
        "OpenAI reasoning",
        r"(^|/)(o[1-9]|gpt-[5-9])(?![\w.]*-chat)\b",
        "its API's errors as others quote them",
        thinks=True,
        thinking_switch="effort",
        demands={
            "token_limit": "max_completion_tokens",
            "refuses": ("temperature", "top_p", "stop"),
            "reasoning_back": False,
        },
    ),
)
"""The first row that matches is taken."""


def family_of(names: Sequence[str]) -> Family | None:
    matches = (family for name in names for family in FAMILIES if re.search(family.pattern, name.lower()))
    return next(matches, None)


def family_named(name: str) -> Family | None:
    return next((family for family in FAMILIES if family.name.lower() == name.lower()), None)
