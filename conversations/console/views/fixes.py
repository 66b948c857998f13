"""“Fix this answer”: change the catalogue, ask the question again, and save what is now expected."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from catalog.entries.versions import set_active
from catalog.models import Entry, Faq
from catalog.models.entries import MAX_BODY_LENGTH
from catalog.models.sources import FEED_SOURCE
from conversations.assistant.outcome import Outcome
from conversations.chat import scenarios
from conversations.console import fixes
from conversations.console.learning import faqs
from conversations.console.navigation import MAY_TEST
from conversations.console.views.pages import admin_page, render_page
from conversations.exceptions import Refused
from conversations.inbox.views.auth import VIEW, staff_user
from conversations.models import Message, Miss, PlaygroundTurn, QuestionResult, Scenario, ScenarioTurn
from desk.models import DeskSettings

LONGEST_QUESTION = 500


class WordingForm(forms.Form):
    faq = forms.TypedChoiceField(label="The FAQ that has the answer", coerce=int)
    wording = forms.CharField(max_length=LONGEST_QUESTION, help_text="Leave out anything personal.")

    def __init__(self, data: Any, question: str) -> None:
        super().__init__(data, initial={"wording": question})
        self.choices = faqs.faqs_near(question)
        self.fields["faq"].choices = [("", "Choose one; the nearest come first"), *self.choices]  # type: ignore[attr-defined]


class FaqForm(forms.Form):
    question = forms.CharField(
        max_length=LONGEST_QUESTION,
        help_text="Anyone who asks this gets the answer, so name the product in place of “it”. "
        "Leave out anything personal.",
    )
    answer = forms.CharField(max_length=MAX_BODY_LENGTH, widget=forms.Textarea({"rows": 4}))

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        data["question"] = " ".join(data["question"].split())
        data["answer"] = data["answer"].replace("\r\n", "\n")
        self.existing_faq = Faq.objects.filter(title__iexact=data["question"], active=True, about=None).first()
        # With the same answer, the form was only sent twice.
        if self.existing_faq and self.existing_faq.body != data["answer"]:
            self.add_error("question", "An FAQ has this question already. Edit that one, or the two would disagree.")


@admin_page(VIEW)
def reply(request: HttpRequest, id_: int) -> HttpResponse:
    replies = Message.objects.filter(role=Message.Role.ASSISTANT, turn__isnull=False)
    return _fix(request, fixes.in_the_inbox(get_object_or_404(replies, pk=id_)))


@admin_page(MAY_TEST)
def playground_turn(request: HttpRequest, id_: int) -> HttpResponse:
    return _fix(request, fixes.in_the_playground(get_object_or_404(PlaygroundTurn, pk=id_, user=staff_user(request))))


@admin_page(MAY_TEST)
def test_result(request: HttpRequest, id_: int) -> HttpResponse:
    results = QuestionResult.objects.exclude(answered_at=None)
    return _fix(request, fixes.in_a_test_run(get_object_or_404(results, pk=id_)))


def _fix(request: HttpRequest, case: fixes.Case) -> HttpResponse:
    if not fixes.is_open_to(request.user):
        raise PermissionDenied
    action = request.POST.get("action")
    question = " ".join(case.question.text.split())[:LONGEST_QUESTION]
    wording = WordingForm(request.POST if action == "wording" else None, question)
    new_faq = FaqForm(request.POST if action == "faq" else None, initial={"question": question})
    if entry := _save_submitted_form(request, wording, new_faq):
        return redirect(f"{request.path}?changed={entry.pk}")
    context: dict[str, Any] = {
        "title": "Fix this answer",
        "case": case,
        "cited": _editable(request, case.cited()),
        "also_read": _editable(request, case.also_read()),
        "wording": wording,
        "new_faq": new_faq,
        "may_add_wording": fixes.may_add_wording(request.user),
        "may_add_faq": fixes.may_add_faq(request.user),
    }
    number = request.GET.get("changed", "")
    if number.isdecimal() and (changed := Entry.objects.filter(pk=number[:18]).first()):
        # Someone who may only write FAQs can still take back the one that they have just written.
        may_withdraw = changed.version == 1 and changed.versions.filter(author=_author(request)).exists()
        if action == "withdraw" and may_withdraw:
            return _withdraw(request, case, changed)
        context |= {"changed": changed, "may_withdraw": may_withdraw}
        if action == "ask":
            context |= _ask_again(case, changed)
    return render_page(request, "fix", context)


def _save_submitted_form(request: HttpRequest, wording: WordingForm, new_faq: FaqForm) -> Entry | None:
    """Adds the FAQ or the wording that was submitted. Returns the FAQ, or None if neither form could be saved."""
    author = _author(request)
    if wording.is_bound and not fixes.may_add_wording(request.user):
        raise PermissionDenied
    if new_faq.is_bound and not fixes.may_add_faq(request.user):
        raise PermissionDenied
    if new_faq.is_valid():
        if new_faq.existing_faq:
            return new_faq.existing_faq
        return faqs.add_faq(new_faq.cleaned_data["question"], new_faq.cleaned_data["answer"], author)
    try:
        if wording.is_valid():
            return faqs.add_wording(wording.cleaned_data["faq"], wording.cleaned_data["wording"], author)
    except Refused as refusal:
        wording.add_error("faq", str(refusal))
    return None


def _author(request: HttpRequest) -> str:
    return f"{request.user.get_username()}, fixing an answer"


def _withdraw(request: HttpRequest, case: fixes.Case, faq: Entry) -> HttpResponse:
    set_active(Entry.objects.filter(pk=faq.pk), False, _author(request))
    Scenario.objects.exclude(origin="").filter(turns__entries=faq.key).delete()
    Miss.objects.filter(question__text__iexact=case.question.text).update(is_fixed=False)
    if case.row:
        fixes.ask_again(case, faq, DeskSettings.load())
    messages.success(request, f"“{faq.title}” is withdrawn.")
    return redirect(request.path)


def _editable(request: HttpRequest, entries: list[Entry]) -> list[dict[str, Any]]:
    """Returns the entries that the user may edit, each with a link to its form that leads back to this page."""
    rows = []
    for entry in entries:
        if request.user.has_perm(f"catalog.change_{entry.kind}"):
            form_url = reverse(f"admin:catalog_{entry.kind}_change", args=[entry.pk])
            query = urlencode({"next": f"{request.path}?changed={entry.pk}"})
            rows.append(
                {"entry": entry, "url": f"{form_url}?{query}", "is_synced": entry.source.startswith(FEED_SOURCE)}
            )
    return rows


def _ask_again(case: fixes.Case, changed: Entry) -> dict[str, Any]:
    """Asks the question again and saves a scenario for it. Returns what the page shows of both.

    If the new answer does not use the changed entry, the scenario expects that entry, and fails until it is used.
    """
    answer = fixes.ask_again(case, changed, DeskSettings.load())
    outcome = answer.reply["outcome"]
    cards = answer.reply["sources"]
    is_used = outcome == Outcome.ANSWERED and any(card["entry"] == changed.pk for card in cards)
    is_fixed = is_used or not changed.active
    if is_used and answer.reply["text"] == case.reply.text:
        return {"answer": answer, "is_the_same": True}
    customer_messages = case.messages(answer)
    viewing = case.question.viewing
    if is_fixed:
        scenario = scenarios.save_reply(customer_messages, answer.reply, viewing, case.owner)
        Miss.objects.filter(question__text__iexact=case.question.text).update(is_fixed=True)
    else:
        expected = ScenarioTurn(outcome=Outcome.ANSWERED, entries=changed.key)
        scenario = scenarios.save_expected(customer_messages, expected, viewing, case.owner)
    return {"answer": answer, "is_fixed": is_fixed, "scenario": scenario}
