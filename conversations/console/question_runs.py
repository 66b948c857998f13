"""Test runs: many questions, each asked as a first message, and compared with the last answer to it."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.utils import timezone

from conversations.assistant.drafting.writer import MAX_CALLS, USUAL_CALLS
from conversations.assistant.reply import Author
from conversations.console import dry_run
from conversations.llm.endpoint import Endpoint, current_endpoint
from conversations.llm.failures import cause_in
from conversations.models import QuestionResult, QuestionRun, Scenario
from desk.claims import claim
from desk.models import DeskSettings

State = QuestionRun.State
RUNS_KEPT = 20
AT_ONCE = 4
SAMPLE = 10

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Estimate:
    calls: int
    most_calls: int
    tokens: int
    cost: Decimal | None


@transaction.atomic
def create(name: str, author: str, questions: Sequence[str], remark: str = "") -> QuestionRun:
    """With no model it costs nothing, so it starts at once."""
    state = State.READY if current_endpoint() else State.RUNNING
    run = QuestionRun.objects.create(name=name[:200], author=author, state=state, remark=remark[:500])
    QuestionResult.objects.bulk_create(QuestionResult(run=run, question=text) for text in questions)
    oldest = QuestionRun.objects.order_by("-id").values_list("id", flat=True)[RUNS_KEPT:]
    QuestionRun.objects.filter(pk__in=list(oldest)).delete()
    return run


def estimate(run: QuestionRun, desk: DeskSettings, endpoint: Endpoint) -> Estimate:
    """For the questions that are left, from the prompts of an even sample."""
    left = list(run.results.filter(answered_at=None).values_list("question", flat=True))
    sample = [dry_run.usual_tokens(dry_run.Question(text), desk, endpoint) for text in left[:: len(left) // SAMPLE + 1]]
    prompt, reply = (sum(each[side] for each in sample) * len(left) // max(1, len(sample)) for side in (0, 1))
    return Estimate(USUAL_CALLS * len(left), MAX_CALLS * len(left), prompt + reply, desk.cost_of(prompt, reply))


def start(run: QuestionRun, endpoint: Endpoint | None) -> None:
    chosen = {"endpoint": endpoint.id, "model": endpoint.model} if endpoint else {"endpoint": "", "model": ""}
    waiting = QuestionRun.objects.filter(pk=run.pk, state__in=[State.READY, State.STOPPED])
    waiting.update(state=State.RUNNING, remark="" if run.state == State.STOPPED else run.remark, **chosen)


def stop(run: QuestionRun, remark: str = "") -> None:
    QuestionRun.objects.filter(pk=run.pk, state=State.RUNNING).update(state=State.STOPPED, remark=remark[:500])


def work_once() -> bool:
    """Answers a few questions of one run. Says whether there may be more."""
    for run in claim(QuestionRun.objects.filter(state=State.RUNNING).order_by("id"), 1):
        try:
            _answer_a_batch(run)
        except Exception:  # Trying again by itself would pay for the same calls again.
            logger.exception("A test run failed.")
            stop(run, "The desk failed on a question. The server's log has the cause.")
        return True
    return False


def _answer_a_batch(run: QuestionRun) -> None:
    endpoint = current_endpoint() if run.endpoint else None
    if run.endpoint != (endpoint.id if endpoint else ""):
        return stop(run, "The model was changed, so the cost may differ.")
    batch = list(run.results.filter(answered_at=None)[:AT_ONCE])
    if not batch:
        QuestionRun.objects.filter(pk=run.pk, state=State.RUNNING).update(state=State.DONE)
        return None
    answers = dry_run.ask([dry_run.Question(result.question) for result in batch], DeskSettings.load(), endpoint)
    errors = [answer.trace["model_error"] for answer in answers if "calls" in answer.trace]
    # One question may fail by itself, and must not hold up the rest for good.
    if len(errors) > 1 and all(errors):
        return stop(run, f"The model failed. {cause_in(errors[0])}")
    for result, answer in zip(batch, answers, strict=True):
        before = QuestionResult.objects.filter(run__lt=run, question=result.question, trace__model_error="")
        store(result, answer, before.order_by("answered_at").last())
    return None


def store(result: QuestionResult, answer: dry_run.Answer, before: QuestionResult | None) -> None:
    """A verdict stands for as long as the answer stays the same."""
    columns: dict[str, Any] = {}
    if answer.trace["model_error"]:  # A quotation in the model's place says nothing of what has changed.
        columns = {"verdict": ""}
    elif before and _has_changed(before, answer):
        earlier = {name: before.reply[name] for name in ("text", "outcome")}
        columns = {"earlier": earlier | {"verdict": before.verdict, "was_fixed": before == result}, "verdict": ""}
        if before.verdict == QuestionResult.Verdict.WRONG:  # Its scenario would go on to refuse a corrected entry.
            Scenario.objects.filter(origin=Scenario.origin_of([result.question]), turns__is_wrong=True).delete()
    elif before:
        columns = {"verdict": before.verdict}
        # A fix replaces the answer in its own run, so the next run is compared with the answer before the fix.
        if before != result and before.earlier.get("was_fixed"):
            columns["earlier"] = before.earlier | {"was_fixed": False}
    QuestionResult.objects.filter(pk=result.pk).update(
        reply=answer.reply,
        trace=answer.trace | {"prompt": []},
        outcome=answer.reply["outcome"],
        answered_at=timezone.now(),
        **columns,
    )


def mark(result: QuestionResult, verdict: str) -> None:
    """The verdict is on the answer, so it holds in every run that gave it."""
    others = QuestionResult.objects.filter(question=result.question).exclude(answered_at=None)
    QuestionResult.objects.filter(pk__in=[each.pk for each in others if not _has_changed(each, result)]).update(
        verdict=verdict
    )
    result.verdict = verdict


def _has_changed(before: QuestionResult, answer: dry_run.Answer | QuestionResult) -> bool:
    """A model words the same answer differently each time, so only a quotation's words are compared."""
    are_quoted = before.trace["author"] == answer.trace["author"] == Author.QUOTER
    is_reworded = are_quoted and before.reply["text"] != answer.reply["text"]
    return is_reworded or _substance(before.reply) != _substance(answer.reply)


def _substance(reply: dict[str, Any]) -> tuple[str, list[str]]:
    shown = ("kind", "key", "price", "excerpt", "facts", "about")
    return reply["outcome"], sorted(json.dumps([card.get(name) for name in shown]) for card in reply["sources"])
