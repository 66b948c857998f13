from django import forms
from django.http import HttpRequest, HttpResponse

from conversations.views.staff.auth import render_page, staff_required
from desk.models import AuditEvent

PAGE_SIZE = 100


class AuditFilter(forms.Form):
    conversation = forms.UUIDField(required=False)
    task = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    actor = forms.CharField(required=False, max_length=200)
    action = forms.CharField(required=False, max_length=40)
    outcome = forms.CharField(required=False, max_length=40)
    id__lt = forms.IntegerField(required=False, min_value=1, max_value=2**62, widget=forms.HiddenInput)


@staff_required("desk.view_auditevent")
def audit_log(request: HttpRequest) -> HttpResponse:
    form = AuditFilter(request.GET)
    events = (
        AuditEvent.objects.filter(**{k: v for k, v in form.cleaned_data.items() if v})
        if form.is_valid()
        else AuditEvent.objects.none()
    )
    found = list(events.order_by("-id")[: PAGE_SIZE + 1])
    older = found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None
    return render_page(request, "audit", {"form": form, "events": found[:PAGE_SIZE], "older": older})
