"""The threads on which the coordinator works on images."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

# More threads than cores would only hold more images, and more copies of the networks.
finding = ThreadPoolExecutor(os.cpu_count())
# A lone search would leave all cores but one idle while its matchers run.
matching = ThreadPoolExecutor(os.cpu_count())
# Apart, so that no search waits behind the hundreds of pictures of another call.
bulk = ThreadPoolExecutor(os.cpu_count())


def in_turn[**Arguments, Result](
    work: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Result:
    return finding.submit(work, *arguments, **options).result()
