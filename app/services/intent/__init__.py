"""What plain English in a request gives away. Whatever these patterns miss is left to the model."""

from .checks import (
    asks_for_failing_test,
    asks_to_change_tests,
    is_about_failing_tests,
    says_nothing_else,
    states_new_behaviour,
    static_checks_to_fix,
)
from .likeness import likely_route
from .mentions import called_in, code_names_in, names_file, names_in, paths_in, plain_names_in
from .operations import (
    asks_for_new_definition,
    asks_for_new_file,
    asks_for_new_member,
    asks_to_remove,
    commit_request,
    file_operation,
    is_command_only,
    only_adds_methods,
    quoted_command,
    rename_in,
)
from .references import asks_about_plan, items_meant, review_request
from .routes import (
    asks_for_the_same,
    has_traceback,
    is_about_prose,
    is_cosmetic,
    is_follow_up,
    is_question,
    is_small_talk,
    plain_route,
    points_at_project,
    refers_back,
)
from .wording import following, normalized

__all__ = [
    "asks_about_plan",
    "asks_for_failing_test",
    "asks_for_new_definition",
    "asks_for_new_file",
    "asks_for_new_member",
    "asks_for_the_same",
    "asks_to_change_tests",
    "asks_to_remove",
    "called_in",
    "code_names_in",
    "commit_request",
    "file_operation",
    "following",
    "has_traceback",
    "is_about_failing_tests",
    "is_about_prose",
    "is_command_only",
    "is_cosmetic",
    "is_follow_up",
    "is_question",
    "is_small_talk",
    "items_meant",
    "likely_route",
    "names_file",
    "names_in",
    "normalized",
    "only_adds_methods",
    "paths_in",
    "plain_names_in",
    "plain_route",
    "points_at_project",
    "quoted_command",
    "refers_back",
    "rename_in",
    "review_request",
    "says_nothing_else",
    "states_new_behaviour",
    "static_checks_to_fix",
]
