"""Stores a turn's trace in little space, and puts it together again."""

import hashlib
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from conversations.models import SystemPrompt, Turn
from desk.db import sql

PROMPTS_KEPT_FOR = timedelta(days=7)
BATCH, BATCH_PAUSE = 200, 0.1  # The pause, in seconds, lets turns take SQLite's write lock.


def columns_for(trace: dict[str, Any]) -> dict[str, Any]:
    """Also stores the system prompt, if its wording is new."""
    prompt = [_by_digest(each["content"]) if each["role"] == "system" else each for each in trace.get("prompt", ())]
    return {
        "compressed_trace": {name: each for name, each in trace.items() if name != "prompt"},
        "prompt": prompt or None,
    }


def _by_digest(text: str) -> dict[str, str]:
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    if not sql.values(SystemPrompt, ("digest",), "WHERE digest = %s", digest):
        SystemPrompt.objects.bulk_create([SystemPrompt(digest, text)], ignore_conflicts=True)
    return {"role": "system", "digest": digest}


def traces_of(turns: Sequence[Turn]) -> list[dict[str, Any]]:
    """Each with its prompt, while that is kept."""
    known = SystemPrompt.objects.in_bulk({part.get("digest") for turn in turns for part in turn.prompt or ()})

    def whole(part: dict[str, str]) -> dict[str, str]:
        return {"role": "system", "content": known[part["digest"]].text} if "digest" in part else part

    return [turn.trace | {"prompt": list(map(whole, turn.prompt))} if turn.prompt else turn.trace for turn in turns]


def delete_old_prompts() -> None:
    old = Turn.objects.filter(prompt__isnull=False, created_at__lt=timezone.now() - PROMPTS_KEPT_FOR)
    while ids := list(old.values_list("pk", flat=True)[:BATCH]):
        Turn.objects.filter(pk__in=ids).update(prompt=None)
        time.sleep(BATCH_PAUSE)
