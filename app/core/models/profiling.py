"""Makes a model's profile. In rising authority: defaults, the server, the model's family, the settings.

What the server has refused outranks them all.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import SetupError
from ..families import Family, family_named, family_of
from ..settings import Settings
from .profile import MIN_WINDOW, SMALL_PARAMETERS, Backend, ModelProfile, ThinkingEnd

Values = dict[str, Any]
"""Fields of a ModelProfile. None says nothing."""

LEAST_VARIED_TEMPERATURE = 0.5
"""Below it, two candidates hardly differ."""
_SMALL_CODE_TOKENS = 900
"""A small model is slow to read, and does worse with more."""


@dataclass(frozen=True)
class ServerFacts:
    """What a server says of one model. None is what it does not say."""

    backend: Backend
    remote: bool
    names: list[str] = field(default_factory=list)
    """The server's own names for the model, such as its file's."""
    window: int | None = None
    largest_window: int | None = None
    longest_reply: int | None = None
    parameters: int | None = None
    tools: bool | None = None
    sees_images: bool | None = None
    thinks: bool | None = None
    thinking_in_system: bool | None = None
    temperature: float | None = None
    continues_replies: bool = False
    text_beside_calls: bool | None = None
    holds_calls: bool | None = None
    thinking_end: ThinkingEnd | None = None
    loaded: bool | None = None


def make_profile(facts: ServerFacts, settings: Settings, learnt: Values | None = None) -> ModelProfile:
    """Raises SetupError if the result cannot work."""
    names = [*facts.names, settings.chat_model]
    family = family_named(settings.model_family) if settings.model_family else family_of(names)
    profile = ModelProfile(settings.chat_model, facts.backend, facts.remote)
    profile = _apply(profile, "name", {"parameters": next(filter(None, map(_size_in, names)), None)})
    profile = _apply(profile, "server", _server_values(facts))
    profile = _sized(profile, facts, settings)
    if family:
        profile = _apply(profile, "setting" if settings.model_family else "name", {"family": family.name})
        profile = _apply(profile, "family", _family_values(family, facts))
    profile = _apply(profile, "setting", _setting_values(settings))
    profile = _apply(profile, "refusal", learnt or {})
    profile = _within_limits(profile, facts)
    _require_sense(profile, settings)
    return replace(profile, warnings=tuple(_unmet_settings(profile, settings)))


def _apply(profile: ModelProfile, source: str, values: Values) -> ModelProfile:
    given = {name: value for name, value in values.items() if value is not None}
    return replace(profile, **given, sources={**profile.sources, **dict.fromkeys(given, source)})


def _size_in(name: str) -> int | None:
    """Most names state it, as `qwen3-8b` does. `a3b` is only the active part of a larger model."""
    size = re.search(r"(?<![\w.])(\d+(?:\.\d+)?)b\b", name.lower().replace("_", "-"))
    return int(float(size[1]) * 1e9) if size else None


def _varied(temperature: float | None) -> float | None:
    return temperature if temperature and temperature >= LEAST_VARIED_TEMPERATURE else None


def _server_values(facts: ServerFacts) -> Values:
    return {
        "window": facts.window,
        "longest_reply": facts.longest_reply,
        "parameters": facts.parameters,
        "tools": facts.tools,
        "sees_images": facts.sees_images,
        "thinks": facts.thinks,
        "thinking_switch": "on/off" if facts.thinks else None,
        "thinking_in_system": facts.thinking_in_system,
        "reasoning_back": facts.thinks or None,
        "text_beside_calls": facts.text_beside_calls,
        "holds_calls": facts.holds_calls,
        "thinking_end": facts.thinking_end,
        "loaded": facts.loaded,
        "temperature": _varied(facts.temperature),
        "thinking_temperature": _varied(facts.temperature),
    }


def _sized(profile: ModelProfile, facts: ServerFacts, settings: Settings) -> ModelProfile:
    if settings.model_size != "auto":
        profile = _apply(profile, "setting", {"size": settings.model_size})
    elif profile.parameters:
        size = "small" if profile.parameters < SMALL_PARAMETERS else "large"
        profile = _apply(profile, profile.sources["parameters"], {"size": size})
    if profile.size == "large":
        return profile
    return _apply(
        profile, "size", {"code_tokens": _SMALL_CODE_TOKENS, "prefill": facts.continues_replies or None}
    )


def _family_values(family: Family, facts: ServerFacts) -> Values:
    # Ollama refuses to let a model think if its template cannot, whatever the family.
    may_think = facts.thinks is not False
    return {
        "thinks": family.thinks if may_think else None,
        "thinking_switch": family.thinking_switch if may_think else None,
        "reasoning_back": (may_think and family.thinks) or None,
        "temperature": _varied(family.temperature),
        "tool_temperature": family.temperature,
        "thinking_temperature": family.thinking_temperature or _varied(family.temperature),
        "top_p": family.top_p,
        "thinking_top_p": family.thinking_top_p or family.top_p,
        "top_k": family.top_k,
        **family.demands,
    }


def _setting_values(settings: Settings) -> Values:
    return {
        "window": settings.context_window,
        "thinks": False if settings.thinking == "off" else None,
        "prefill": {"on": True, "off": False}.get(settings.prefill),
        "temperature": settings.temperature,
        "thinking_temperature": settings.temperature,
        "least_temperature": None if settings.temperature is None else 0,
        "top_p": settings.top_p,
        "thinking_top_p": settings.top_p,
        "top_k": settings.top_k,
        "code_tokens": settings.code_tokens,
    }


def _within_limits(profile: ModelProfile, facts: ServerFacts) -> ModelProfile:
    if facts.largest_window and profile.window > facts.largest_window:
        profile = _apply(profile, "server", {"window": facts.largest_window})
    if profile.sources.get("code_tokens") != "setting" and profile.code_tokens > profile.window // 4:
        profile = _apply(profile, "window", {"code_tokens": profile.window // 4})
    return profile


def _require_sense(profile: ModelProfile, settings: Settings) -> None:
    if profile.window < MIN_WINDOW:
        raise SetupError(
            f"The window of {profile.name} holds {profile.window:,} tokens, and our own instructions need "
            f"{MIN_WINDOW:,}. {profile.how_to_widen}"
        )
    if settings.code_tokens and settings.code_tokens > profile.window // 2:
        raise SetupError(
            f"Bad setting code_tokens: {settings.code_tokens:,} is more than half of the window of "
            f"{profile.window:,} tokens, which leaves no room to work. Lower it, or unset it."
        )


def _unmet_settings(profile: ModelProfile, settings: Settings) -> Iterator[str]:
    """Warnings, not errors: an unmet setting does no harm, and one config often serves several models."""
    if settings.context_window and settings.context_window > profile.window:
        yield (
            f"context_window is {settings.context_window:,}, but {profile.backend} holds {profile.window:,} "
            f"tokens for {profile.name}, so that is used. Lower the setting, or unset it."
        )
    if settings.thinking == "on" and not profile.thinks:
        yield f"thinking is on, but {profile.name} cannot be asked to think here. Set it to auto."
