"""Concurrent work that stops as a whole at its first error."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")


async def together(work: Iterable[Coroutine[Any, Any, Item]]) -> list[Item]:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    return [task.result() for task in tasks]


async def for_each(items: Iterable[Item], work: Callable[[Item], Coroutine[Any, Any, None]], width: int) -> None:
    """Only `width` items are in hand at once, so that an interrupted run has whole cases to keep."""
    pending = iter(items)

    async def worker() -> None:
        for item in pending:
            await work(item)

    await together(worker() for _ in range(width))
