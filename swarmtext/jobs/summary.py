"""A summary as strict JSON, for summary.json and for --json."""

import json
import math
from typing import Any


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
