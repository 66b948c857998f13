"""A reply that is to be fixed, wherever it was given, with all that it takes to ask its question again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.urls import reverse
from django.utils import timezone

from catalog.models import Entry, Passage
from catalog.search.engine import search_engine
from conversations.assistant.memory.buffer import CUSTOMER, Memory
from conversations.chat import transcript
from conversations.console import dry_run, playground, question_runs
from conversations.llm.endpoint import current_endpoint
from conversations.models import Message, PlaygroundTurn, QuestionResult
from desk.models import DeskSettings

INDEX_WAIT_SECONDS = 3
NEAR_ENTRIES = 5
_MAY_TEACH = "conversations.review_suggestions"  # Learning lets them write FAQs already.


@dataclass(frozen=True)
class Case:
    question: dry_run.Question
    reply: Message
    trace: dict[str, Any]
    url: str  # Of the page that shows it.
    owner: str = ""  # The customer whose words it has.
    row: PlaygroundTurn | QuestionResult | None = None

    def messages(self, answer: dry_run.Answer) -> list[str]:
        """What a scenario must say. Earlier messages may be personal, so they are kept only if they were needed."""
        earlier = self.question.history.last(answer.trace["budget"] if self._is_a_follow_up(answer) else 0).messages
        return [*(each.text for each in earlier if each.role == CUSTOMER), self.question.text]

    def _is_a_follow_up(self, answer: dry_run.Answer) -> bool:
        """Whether it pointed at an earlier message, before or after the fix, or is answered otherwise without them."""
        references = [*self.trace.get("references", ()), *answer.trace["references"]]
        if any(reference["seq"] > 0 for reference in references):
            return True
        if not self.question.history.messages:
            return False
        (alone,) = dry_run.ask([replace(self.question, history=Memory())], DeskSettings.load(), endpoint=None)
        return _keys(alone) != _keys(answer)

    def cited(self) -> list[Entry]:
        return _entries([card.get("entry", 0) for card in self.reply.sources])

    def also_read(self) -> list[Entry]:
        cited = {card.get("entry") for card in self.reply.sources}
        read = [each["entry"] for each in self.trace.get("evidence", ()) if each["entry"] not in cited]
        return _entries(read[:NEAR_ENTRIES])


def is_open_to(user: Any) -> bool:
    may_edit = user.has_perm("catalog.change_item") or user.has_perm("catalog.change_policy")
    return user.is_staff and (may_edit or may_add_faq(user) or may_add_wording(user))


def may_add_faq(user: Any) -> bool:
    return user.has_perm("catalog.add_faq") or user.has_perm(_MAY_TEACH)


def may_add_wording(user: Any) -> bool:
    return user.has_perm("catalog.change_faq") or user.has_perm(_MAY_TEACH)


def in_the_inbox(reply: Message) -> Case:
    assert reply.turn is not None
    asked, conversation = list(reply.turn.messages.filter(role=CUSTOMER)), reply.conversation
    history = transcript.recall(conversation, asked[0].seq, DeskSettings.load().memory_budget)
    question = dry_run.Question("\n".join(each.text for each in asked), history, asked[-1].viewing)
    url = f"{reverse('staff:conversation', args=[conversation.pk])}#message-{reply.seq}"
    return Case(question, reply, reply.turn.trace, url, conversation.owner)


def in_the_playground(turn: PlaygroundTurn) -> Case:
    history = playground.history_of([each for each in playground.turns_of(turn.user) if each.pk < turn.pk])
    return Case(
        dry_run.Question(turn.question, history), turn.message, turn.trace, reverse("console:playground"), row=turn
    )


def in_a_test_run(result: QuestionResult) -> Case:
    url = f"{reverse('console:run', args=[result.run_id])}#result-{result.pk}"
    return Case(dry_run.Question(result.question), result.message, result.trace, url, row=result)


def ask_again(case: Case, changed: Entry, desk: DeskSettings) -> dry_run.Answer:
    """The new answer replaces the old in the playground and in a test run. A customer's transcript is left alone."""
    _wait_for_the_index(changed)
    (answer,) = dry_run.ask([case.question], desk, current_endpoint())
    if isinstance(case.row, QuestionResult):
        question_runs.store(case.row, answer, before=case.row)
    elif case.row:
        columns = {"reply": answer.reply, "trace": answer.trace, "answered_at": timezone.now()}
        PlaygroundTurn.objects.filter(pk=case.row.pk).update(**columns)
    return answer


def _wait_for_the_index(entry: Entry) -> None:
    """Until then the entry is found by its words, but not by its meaning."""
    waiting, deadline = Passage.objects.filter(entry=entry, embedded=False), time.monotonic() + INDEX_WAIT_SECONDS
    while search_engine().index.embedder.is_semantic and waiting.exists() and time.monotonic() < deadline:
        time.sleep(0.05)


def _keys(answer: dry_run.Answer) -> list[str]:
    return [card["key"] for card in answer.reply["sources"]]


def _entries(ids: Sequence[int]) -> list[Entry]:
    found = Entry.objects.in_bulk(ids)
    return [found[id_] for id_ in ids if id_ in found]
