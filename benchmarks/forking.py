"""Running an example where a crash does not end the benchmark."""

import multiprocessing
from collections.abc import Callable


def succeeds_in_fork(function: Callable[..., None], *arguments: object) -> bool:
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode == 0
