"""Puts each trace, with its prompt, into the compressed column, in the shape that traces have now."""

from datetime import timedelta

from django.db import migrations
from django.db.models import Min, Q

BATCH = 500
PROMPTS_KEPT_FOR = timedelta(days=7)


def gather_traces(apps, schema_editor):
    alias = schema_editor.connection.alias
    turns = apps.get_model("conversations", "Turn").objects.using(alias)
    system_prompts = dict(apps.get_model("conversations", "SystemPrompt").objects.using(alias).values_list("pk", "text"))
    scattered = turns.filter(Q(compressed_trace__isnull=True) | Q(prompt__isnull=False)).order_by("pk")
    last = 0
    while ids := list(scattered.filter(pk__gt=last).values_list("pk", flat=True)[:BATCH]):
        first_seqs = dict(turns.filter(pk__in=ids).values_list("pk").annotate(Min("messages__seq")))
        for turn in turns.filter(pk__in=ids):
            trace = turn.compressed_trace or turn.plain_trace
            if not trace:
                continue
            if turn.prompt:
                trace["prompt"] = [_whole(part, system_prompts) for part in turn.prompt]
                turn.prompt_expires_at = turn.created_at + PROMPTS_KEPT_FOR
            turn.compressed_trace = _in_todays_shape(trace, first_seqs[turn.pk])
            turn.save(using=alias, update_fields=["compressed_trace", "prompt_expires_at"])
        last = ids[-1]


def _whole(part, system_prompts):
    if "digest" in part:
        return {"role": "system", "content": system_prompts[part["digest"]]}
    return part


def _in_todays_shape(trace, first_seq):
    if trace.get("has_failed"):
        return trace
    trace.setdefault("asked_at", first_seq or 1)
    prompt = trace.get("prompt") or []
    if len(prompt) > 2:  # Between these two is a copy of the buffer, which the transcript has.
        trace["prompt"] = [prompt[0], prompt[-1]]
    if trace.get("draft") and not trace.get("drafts"):
        violations = trace.get("violations", [])
        draft = {
            "text": trace["draft"],
            "sentences": [{"text": trace["draft"], "findings": []}],
            "violations": violations,
            "opinion": None,
            "has_passed": not violations,
        }
        trace["drafts"] = [draft]
    return trace


class Migration(migrations.Migration):
    dependencies = [("conversations", "0014_prompt_expiry")]

    operations = [migrations.RunPython(gather_traces)]
