"""Python imports this as it starts, so that the processes which tests start are measured too."""

import importlib
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

if sys.version_info >= (3, 8):  # noqa: UP036
    importlib.import_module("mini_cursor_coverage")

# This module hides any other of its name, which must still run.
_others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
_hidden = PathFinder.find_spec(__name__, _others)
if _hidden and _hidden.loader:
    sys.modules[__name__] = module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules[__name__])
