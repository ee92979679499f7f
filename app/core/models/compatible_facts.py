"""Which OpenAI-compatible server this is, and what it says of a model. llama.cpp and LM Studio say most."""

import re
from pathlib import PureWindowsPath
from typing import Any

from ..errors import SetupError
from ..settings import Settings, without_login
from .compatible_api import CompatibleApi, Json
from .http import is_loopback
from .mlx_facts import is_mlx_lm, mlx_facts
from .profiling import ServerFacts


def compatible_facts(settings: Settings) -> ServerFacts:
    api, name = CompatibleApi(settings.chat_url, settings.openai_api_key), settings.chat_model
    listed = api.models()
    if is_mlx_lm(api, listed):
        if name != "default_model":  # The model that it was started with.
            _entry(api, listed, name)  # mlx-lm would download any name that it does not list.
        return mlx_facts(api, name)
    entry = _entry(api, listed, name)
    if is_llama_cpp(entry):
        return _llama_cpp(api, entry)
    if stated := entry.get("max_model_len") or entry.get("context_length"):
        longest = _at(entry, "top_provider", "max_completion_tokens")
        return ServerFacts(
            "OpenAI-compatible", not is_loopback(api.url), window=int(stated), longest_reply=longest
        )
    for model in lm_studio_models(api):
        if name == model.get("key") or name in _instances(model):
            return _lm_studio(api, model, name)
    return ServerFacts("OpenAI-compatible", not is_loopback(api.url))


def is_llama_cpp(entry: Json) -> bool:
    return entry.get("owned_by") == "llamacpp" or _at(entry, "meta", "n_ctx") is not None


def lm_studio_models(api: CompatibleApi) -> list[Json]:
    """Empty for any other server, and for LM Studio before 0.4."""
    models = api.own_page("/api/v1/models").get("models")
    entries = models if isinstance(models, list) else []
    return [entry for entry in entries if isinstance(entry, dict) and "key" in entry]


def _entry(api: CompatibleApi, listed: dict[str, Json], name: str) -> Json:
    for model, entry in listed.items():
        if model in (name, f"{name}:latest", f"models/{name}") or name in (entry.get("aliases") or ()):
            return entry
    if len(listed) > 1:
        some = ", ".join(sorted(listed)[:5])
        raise SetupError(
            f"{without_login(api.url)} has no model {name}. It has: {some}. "
            "Choose one with `mini-cursor setup`."
        )
    # llama.cpp with one model answers to any name.
    return next(filter(is_llama_cpp, listed.values()), {})


def _llama_cpp(api: CompatibleApi, entry: Json) -> ServerFacts:
    # In router mode the name picks the model, and loads it if need be.
    props = api.own_page("/props", model=entry["id"])
    window = _at(entry, "meta", "n_ctx") or _at(props, "default_generation_settings", "n_ctx")
    template = props.get("chat_template")
    # Only the file's own name: a folder may be called after another model. This class reads both slashes.
    names = [PureWindowsPath(name).name for name in (entry["id"], props.get("model_path")) if name]
    return ServerFacts(
        "llama.cpp",
        not is_loopback(api.url),
        names=names,
        window=window,
        largest_window=window,
        parameters=_at(entry, "meta", "n_params"),
        tools=_at(props, "chat_template_caps", "supports_tools"),
        sees_images=_at(props, "modalities", "vision"),
        thinks=bool(re.search(r"enable_thinking|reasoning_effort|<think>", template)) if template else None,
        thinking_in_system=_has_early_switch(template or ""),
        temperature=_rounded(_at(props, "default_generation_settings", "params", "temperature")),
        continues_replies=True,
        thinking_end="server",
    )


def _has_early_switch(template: str) -> bool:
    """The template reads the thinking switch before it comes to open the reply."""
    return "enable_thinking" in template.rpartition("add_generation_prompt")[0]


def _lm_studio(api: CompatibleApi, model: Json, name: str) -> ServerFacts:
    """A model that is not loaded yet has no window to state."""
    instances = _instances(model)
    loaded = instances.get(name) or next(iter(instances.values()), {})
    window = _at(loaded, "config", "context_length")
    return ServerFacts(
        "LM Studio",
        not is_loopback(api.url),
        names=[each for each in (model["key"], model.get("params_string")) if each],
        window=window,
        largest_window=window or model.get("max_context_length"),
        tools=_at(model, "capabilities", "trained_for_tool_use"),
        sees_images=model.get("type") == "vlm" or _at(model, "capabilities", "vision"),
        thinks=bool(_at(model, "capabilities", "reasoning")) or None,
        loaded=bool(instances),
    )


def _instances(model: Json) -> dict[str, Json]:
    return {instance.get("id"): instance for instance in model.get("loaded_instances") or ()}


def _rounded(temperature: float | None) -> float | None:
    """llama.cpp keeps it in 32 bits, and so prints 0.8 as 0.800000011920929."""
    return None if temperature is None else round(temperature, 3)


def _at(page: Any, *keys: str) -> Any:
    for key in keys:
        page = page.get(key) if isinstance(page, dict) else None
    return page
