from langchain_core.messages import BaseMessage

from .brief import Brief, prompt, sections

_ANSWER = "Answer the question about this project briefly, from its code. Cite what you use as path:line."
_WITH_TOOLS = " Use the tools if the code shown is not enough. You cannot change files."
_CHAT = "You are Mini Cursor, a coding assistant. Answer briefly."
_DIAGNOSE = (
    "Find the cause of the failure. In at most three sentences, say what is wrong, where, and the fix."
)

ANSWER_NOW = "Answer now, from what you have seen."


def question(brief: Brief, *, tools: bool) -> list[BaseMessage]:
    return prompt(_ANSWER + _WITH_TOOLS * tools, brief.background(), sections(("Question", brief.task)))


def chat(brief: Brief) -> list[BaseMessage]:
    return prompt(_CHAT, sections(("Earlier in this conversation", brief.earlier)), brief.task)


def diagnose(brief: Brief) -> list[BaseMessage]:
    return prompt(_DIAGNOSE, brief.background(), brief.request())
