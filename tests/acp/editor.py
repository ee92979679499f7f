"""An editor built on the SDK's client, joined to our agent by pipes in this process."""

import asyncio
import os
from contextlib import asynccontextmanager

import acp
from acp import schema

from app.frontends.acp.agent.server import Agent
from app.frontends.acp.lines import Lines


class Editor:
    def __init__(self, answers):
        self.answers = list(answers)
        """An option's id, None for a cancelled request, or an async function that gives one of those."""
        self.updates, self.questions = [], []
        self.session = ""

    async def session_update(self, update, **_):
        self.updates.append(update)

    async def request_permission(self, tool_call, options, **_):
        self.questions.append((tool_call, {option.option_id: option.kind for option in options}))
        answer = self.answers.pop(0)
        answer = await answer() if callable(answer) else answer
        outcome = schema.AllowedOutcome(option_id=answer) if answer else schema.DeniedOutcome()
        return schema.RequestPermissionResponse(outcome=outcome)

    async def start(self, folder, **more):
        self.session = (await self.agent.new_session(cwd=str(folder), **more)).session_id

    async def say(self, *blocks):
        """Returns the stop reason and our status."""
        prompt = [schema.TextContentBlock(text=each) if isinstance(each, str) else each for each in blocks]
        response = await self.agent.prompt(session_id=self.session, prompt=prompt)
        return response.stop_reason, (response.field_meta or {}).get("mini-cursor/status")

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.of(kind))

    def calls(self):
        """Each tool call with its updates merged, as an editor shows it."""
        calls = {}
        for update in self.updates:
            if update.session_update.startswith("tool_call"):
                assert (update.tool_call_id in calls) or update.session_update == "tool_call"
                calls.setdefault(update.tool_call_id, {}).update(update.model_dump(exclude_none=True))
        return list(calls.values())


@asynccontextmanager
async def editor(*answers, folder=None, **more):
    (agent_reads, editor_writes), (editor_reads, agent_writes) = os.pipe(), os.pipe()
    with os.fdopen(agent_writes, "wb") as to_editor, os.fdopen(editor_writes, "wb") as to_agent:
        serving = asyncio.create_task(
            Agent(None, {}, yes=False).run(Lines(os.fdopen(agent_reads, "rb"), to_editor))
        )
        opened = Editor(answers)
        opened.agent = acp.connect_to_agent(opened, Lines(os.fdopen(editor_reads, "rb"), to_agent))
        try:
            async with asyncio.timeout(90):
                opened.hello = await opened.agent.initialize(protocol_version=1)
                if folder:
                    await opened.start(folder, **more)
                yield opened
        finally:
            to_agent.close()
            await serving
            await opened.agent.close()
