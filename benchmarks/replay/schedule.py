"""Decides which runs each commit gets."""

from collections.abc import Iterator
from dataclasses import dataclass

from .agents import Agent
from .commits import Commit
from .measuring import Replayer, Result
from .project import Project
from .truth import Truth, truth_of
from .wrong import WRONG_MODELS

MODELS = ("right", *WRONG_MODELS, "follow-up")


@dataclass(frozen=True)
class Schedule:
    """The runs in one clone."""

    replayer: Replayer
    project: Project | None
    agents: list[Agent]
    """Ours is first. Only the right model runs on the others."""
    models: list[str]
    earlier: list[Result]
    """The results of an interrupted run, which are not made again."""

    def results(self, commit: Commit) -> Iterator[Result]:
        truth = self._truth(commit)
        for result in self._runs(commit, truth):
            result.truth = truth
            yield result

    def follow_ups(self, commits: list[Commit], wanted: list[Commit]) -> Iterator[tuple[Commit, Commit]]:
        """Pairs of a commit and its wanted child that both change source files and pass their tests."""
        usable = {commit.id: commit for commit in commits if commit.sources}
        for second in wanted:
            first = usable.get(second.parent)
            if first and second.sources and all(self._passes(each) for each in (first, second)):
                yield first, second

    def timed(self, first: Commit, second: Commit) -> Iterator[Result]:
        """The project's own commands are timed here and not cached, so that both times see the same load."""
        if not (self.project and self._is_due(second, "follow-up")):
            return
        clone = self.replayer.clone
        # The first run warms the caches, as they are in a project that somebody works on.
        for commit in (first, second):
            clone.reset(commit.id)
            own_seconds = self.project.time_checks(clone.folder)
        result = self.replayer.replay([first, second], "follow-up", self.agents[0])
        result.own_seconds = round(own_seconds, 2)
        yield result

    def _runs(self, commit: Commit, truth: Truth | None) -> Iterator[Result]:
        if truth and truth.failure is not None:
            if not self._has(commit, "left-out", "ours"):
                yield self.replayer.blank(commit, "left-out")
            return
        for agent in self.agents:
            if self._is_due(commit, "right", agent.name):
                yield self.replayer.replay([commit], "right", agent)
        for model, make in WRONG_MODELS.items():
            # No test decides against a wrong version that the project accepts, so that one is not run.
            is_rejected = truth and truth.rejected.get(model)
            if is_rejected and self._is_due(commit, model) and (version := make(commit)):
                yield self.replayer.replay([version], model, self.agents[0])

    def _truth(self, commit: Commit) -> Truth | None:
        return truth_of(self.replayer.clone, self.project, commit) if self.project else None

    def _passes(self, commit: Commit) -> bool:
        truth = self._truth(commit)
        return truth is not None and truth.failure is None

    def _is_due(self, commit: Commit, model: str, agent: str = "ours") -> bool:
        return model in self.models and not self._has(commit, model, agent)

    def _has(self, commit: Commit, model: str, agent: str) -> bool:
        wanted = (self.replayer.clone.folder.name, commit.id, model, agent)
        return any((each.project, each.commit, each.model, each.agent) == wanted for each in self.earlier)
