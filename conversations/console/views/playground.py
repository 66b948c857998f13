"""The playground's page."""

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from conversations.console import playground as chat
from conversations.console.attention import MAY_CHANGE_SETTINGS
from conversations.console.navigation import MAY_TEST
from conversations.console.views.memory_lab import adopt_budget
from conversations.console.views.pages import admin_page, go_to, render_page
from conversations.exceptions import Refused
from conversations.http.errors import as_text
from conversations.inbox.timeline import explain
from conversations.inbox.views.auth import is_htmx, staff_user
from conversations.llm.endpoint import current_endpoint
from conversations.models import PlaygroundTurn
from conversations.validators import MAX_MESSAGE_LENGTH, storable
from desk.models import MAX_MEMORY_MESSAGES, DeskSettings

SLIDER_END = 60


class PlaygroundForm(forms.Form):
    budget = forms.IntegerField(min_value=0, max_value=MAX_MEMORY_MESSAGES)
    with_orders = forms.BooleanField(required=False)


@admin_page(MAY_TEST)
def playground(request: HttpRequest) -> HttpResponse:
    user = staff_user(request)
    desk = DeskSettings.load()
    if request.method == "POST":
        form = PlaygroundForm(request.POST)
        if not form.is_valid():
            return as_text(f"The budget must be a number from 0 to {MAX_MEMORY_MESSAGES}.", 400)
        action = request.POST.get("action")
        budget = form.cleaned_data["budget"]
        with_orders = form.cleaned_data["with_orders"]
        if action == "adopt":
            return _adopt(request, desk, budget)
        try:
            if action == "clear":
                PlaygroundTurn.objects.filter(user=user).delete()
            elif action == "again":
                chat.ask_again(user, budget, with_orders)
            elif "button" in request.POST:
                values = {name: storable(str(value)) for name, value in request.POST.items()}
                chat.press(user, values["button"], values)
            else:
                chat.say(user, request.POST.get("choice") or request.POST.get("text", ""), budget, with_orders)
        except Refused as refusal:
            return as_text(str(refusal), refusal.status)
        if not is_htmx(request):
            return redirect(request.path)
    turns = chat.turns_of(user)
    explain([turn.trace for turn in turns if not turn.trace.get("is_a_press")])
    budget = chat.budget_for(turns, desk)
    context = {
        "turns": turns,
        "budget": budget,
        "with_orders": chat.has_sample_orders(turns),
        "desk_budget": desk.memory_budget,
        "slider_end": max(SLIDER_END, budget, desk.memory_budget),
        "endpoint": current_endpoint(),
        "max_length": MAX_MESSAGE_LENGTH,
    }
    return render_page(request, "playground", context)


def _adopt(request: HttpRequest, desk: DeskSettings, budget: int) -> HttpResponse:
    if not request.user.has_perm(MAY_CHANGE_SETTINGS):
        raise PermissionDenied
    adopt_budget(request, desk, budget)
    return go_to(request, request.path)
