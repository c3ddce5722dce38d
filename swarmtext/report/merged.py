"""Topics as a reader sees them: those that share a name are one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

Topic = Mapping[str, Any]


def merged_topics(clusters: Sequence[Topic]) -> list[dict[str, Any]]:
    """A summary's topics in their order, each with all its `numbers`. `name` is empty if a person gave none."""
    groups: dict[str, list[Topic]] = defaultdict(list)
    for topic in clusters:
        groups[topic["name"]].append(topic)
    return [_merged(parts) for parts in groups.values()]


def changed_topics(summary: Mapping[str, Any], topics: Sequence[Topic]) -> list[dict[str, Any]]:
    """Those of the merged `topics` that have changed, with their change: the new ones, then by their gain."""
    changes = {
        change["cluster"]: change
        for change in summary.get("changes") or (summary.get("recent") or {}).get("changes", ())
    }
    changed = [{**topic, **changes[topic["cluster"]]} for topic in topics if topic["cluster"] in changes]
    return sorted(changed, key=lambda topic: (topic["change"] != "new", topic["share_before"] - topic["share_now"]))


def _merged(parts: list[Topic]) -> dict[str, Any]:
    numbers, largest = [part["cluster"] for part in parts], max(parts, key=lambda part: part["size"])
    return {
        **largest,
        "cluster": numbers[0],
        "numbers": numbers,
        "number": "+".join(map(str, numbers)),
        "name": "" if largest["name"] in map(str, numbers) else largest["name"],
        "size": sum(part["size"] for part in parts),
        **{key: _in_turn([part[key] for part in parts]) for key in ("keywords", "typical")},
    }


def _in_turn(lists: list[list[Any]]) -> list[Any]:
    items = dict.fromkeys(item for item in chain(*zip_longest(*lists)) if item is not None)
    return list(items)[: max(map(len, lists))]
