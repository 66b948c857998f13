"""The memory lab's page in the admin."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render

from conversations.console.charts import budget_chart
from conversations.console.lab import lab_runs, model_lab
from conversations.console.lab.memory_lab import BUDGETS, MIN_REFERENCES
from conversations.console.views.pages import admin_page
from conversations.llm.endpoint import current_endpoint
from desk.models import DeskSettings
from desk.settings_changes import save_settings

LOST_SHOWN = 40


class BudgetForm(forms.Form):
    """The budget to adopt. With none, the lab runs again."""

    budget = forms.TypedChoiceField(
        choices=[(budget, budget) for budget in BUDGETS], coerce=int, required=False, empty_value=None
    )
    with_model = forms.BooleanField(required=False)


# The page quotes customers' messages, so it needs the right to read them too.
@admin_page("desk.change_desksettings", "conversations.view_conversation")
def memory_lab(request: HttpRequest) -> HttpResponse:
    desk = DeskSettings.load()
    if request.method == "POST":
        return _act(request, desk)
    run = lab_runs.latest() or lab_runs.start()
    context: dict[str, Any] = {"title": "Memory lab", "run": run, "desk": desk, "min_references": MIN_REFERENCES}
    if result := run.result:
        for row in result["budgets"]:
            price = desk.prompt_token_price
            row["cost"] = None if price is None else Decimal(row["tokens"]) * price / 1000
            row["share"] = 100 * row["resolved"] / result["references"] if result["references"] else 0
        context |= {"result": result, "chart": budget_chart(result), "lost": result["turns_by_need"][:LOST_SHOWN]}
        context["estimate"] = model_lab.estimate(result, desk) if current_endpoint() else None
    return render(request, "admin/memory_lab.html", admin.site.each_context(request) | context)


def _act(request: HttpRequest, desk: DeskSettings) -> HttpResponse:
    form = BudgetForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest("That is not one of the lab's budgets.")
    if form.cleaned_data["with_model"]:
        if not current_endpoint():
            return HttpResponseBadRequest("No model is configured.")
        lab_runs.start_with_model()
    elif (budget := form.cleaned_data["budget"]) is None:
        lab_runs.start()
    else:
        adopt_budget(request, desk, budget)
    return redirect("memory_lab")


def adopt_budget(request: HttpRequest, desk: DeskSettings, budget: int) -> None:
    desk.memory_budget = budget
    save_settings(desk, request.user.get_username())
    remembered = f"{budget} messages" if budget else "nothing"
    messages.success(request, f"From the next turn the desk remembers {remembered}.")
