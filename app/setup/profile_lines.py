"""A model's profile as `doctor` prints it: each value, and where it came from."""

from dataclasses import fields

from ..core.families import family_named
from ..core.models.profile import ModelProfile

_NOT_VALUES = ("name", "backend", "remote", "sources", "warnings")


def profile_heading(profile: ModelProfile) -> str:
    family = family_named(profile.family)
    if family is None:
        return "The model's family is not known, so defaults apply. The setting model_family names one."
    tried = "" if family.tried else " Mini Cursor has never been run with this family."
    return f"{family.name}'s values are from {family.source}.{tried}"


def profile_lines(profile: ModelProfile) -> tuple[str, ...]:
    origins = {
        "default": "default",
        "server": "the server",
        "name": "the model's name",
        "size": "the model's size",
        "window": "the window",
        "family": f"the {profile.family} family",
        "setting": "your settings",
        "refusal": "the server's refusal",
    }
    names = [field.name for field in fields(profile) if field.name not in _NOT_VALUES]
    width = max(map(len, names))
    lines = []
    for name in names:
        origin = origins[profile.sources.get(name, "default")]
        lines.append(f"{name:<{width}} {_shown(getattr(profile, name)):<14} {origin}")
    return tuple(lines)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, tuple):
        return ", ".join(value) or "nothing"
    return "not set" if value is None else str(value)
