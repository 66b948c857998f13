from uuid import UUID

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from conversations.inbox.short_ids import id_range
from conversations.inbox.views.auth import render_page, staff_required
from desk.models import AuditEvent

PAGE_SIZE = 100


class AuditFilter(forms.Form):
    conversation = forms.CharField(required=False, max_length=40)
    task = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    actor = forms.CharField(required=False, max_length=200)
    action = forms.CharField(required=False, max_length=40)
    outcome = forms.CharField(required=False, max_length=40)
    id__lt = forms.IntegerField(required=False, min_value=1, max_value=2**62, widget=forms.HiddenInput)

    def clean_conversation(self) -> tuple[UUID, UUID] | None:
        text = self.cleaned_data["conversation"]
        if text and not id_range(text):
            raise forms.ValidationError("Give the first 8 characters of its id, as this page and the inbox show them.")
        return id_range(text)

    def events(self) -> QuerySet[AuditEvent]:
        if not self.is_valid():
            return AuditEvent.objects.none()
        lookups = {"conversation": "conversation__range"}
        conditions = {lookups.get(name, name): value for name, value in self.cleaned_data.items() if value}
        return AuditEvent.objects.filter(**conditions)


@staff_required("desk.view_auditevent")
def audit_log(request: HttpRequest) -> HttpResponse:
    form = AuditFilter(request.GET)
    events = list(form.events().order_by("-id")[: PAGE_SIZE + 1])
    older = events[PAGE_SIZE - 1].pk if len(events) > PAGE_SIZE else None
    return render_page(request, "audit", {"form": form, "events": events[:PAGE_SIZE], "older": older})
