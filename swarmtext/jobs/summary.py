"""What the jobs' summaries share, and their strict JSON for summary.json and --json."""

import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmtext.remote.connection import Workers


def name_backends(backends: Iterable[str]) -> str:
    return " and ".join(sorted(set(backends)))


def with_workers(summary: dict[str, Any], workers: "Workers | None") -> dict[str, Any]:
    if workers is None:
        return summary
    used, notes = workers.account()
    return summary | {"workers": used, "notes": [*summary["notes"], *notes]}


def summary_json(summary: dict[str, Any], ascii_only: bool = False) -> str:
    return json.dumps(_plain(summary), indent=2, ensure_ascii=ascii_only) + "\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
