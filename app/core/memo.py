"""A cache for functions of long texts. Unlike `lru_cache`, it does not keep the texts alive."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import ParamSpec, TypeVar

_SHORT = 2_000
_MOST_RESULTS = 32

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def memoized(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a pure function with positional arguments. A call with no long text is not worth keeping."""
    results: dict[Hashable, Result] = {}
    lock = threading.Lock()

    @wraps(function)
    def cached(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if options or not any(map(_is_long, arguments)):
            return function(*arguments, **options)
        key = tuple((len(str(each)), hash(each)) if _is_long(each) else each for each in arguments)
        try:
            result = results[key]
        except KeyError:
            result = function(*arguments, **options)
        with lock:
            results.pop(key, None)
            results[key] = result
            if len(results) > _MOST_RESULTS:
                del results[next(iter(results))]
        return result

    return cached


def _is_long(argument: object) -> bool:
    return isinstance(argument, str) and len(argument) > _SHORT
