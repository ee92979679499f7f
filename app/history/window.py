"""How much of the model's window a conversation fills between tasks."""

from ..core.attempt import prompt_tokens
from ..core.chat import with_system_prompt
from ..core.llm import model_profile
from ..core.models.counts import real_tokens
from ..core.settings import Settings
from ..prompts.fork import prompt
from ..tools import registry
from .conversation import Conversation
from .transcripts import read_transcript


def window_use(conversation: Conversation, settings: Settings) -> tuple[int, int]:
    """The estimated tokens, and the window. Added tools do not count: listing them starts servers."""
    window = model_profile(settings).window
    ours = [each for each in registry.built_in(settings) if settings.is_enabled(each.name)]
    tools = [each.schema for each in (*ours, *registry.IN_A_RUN.values())]
    messages = with_system_prompt(prompt(read_transcript(conversation), tools))
    return min(real_tokens(settings, prompt_tokens(messages, tools)), window), window
