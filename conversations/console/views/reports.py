from django.http import HttpRequest, HttpResponse

from conversations.console.charts import columns, shares
from conversations.console.reports import report_on
from conversations.inbox.views.auth import VIEW, render_page, staff_required
from desk.models import DeskSettings

PERIODS = (7, 30, 90)


@staff_required(VIEW, "conversations.view_reports")
def reports(request: HttpRequest) -> HttpResponse:
    days = _chosen_period(request)
    report = report_on(days, DeskSettings.load())
    daily = report["daily"]
    charts = {
        "conversations": columns(daily, {"solved": "Answered", "handed_over": "Handed over", "left": "Left"}),
        "tokens": columns(daily, {"prompt_tokens": "Prompt", "reply_tokens": "Reply"}),
        "latency": columns(daily, {"milliseconds": "Mean time to a reply, ms"}),
        "first_reply": columns(daily, {"first_reply_minutes": "Mean wait for a person, minutes"}),
        **{name: shares(report[name]) for name in ("ratings", "rejections", "most_asked")},
    }
    return render_page(request, "reports", {"report": report, "charts": charts, "days": days, "periods": PERIODS})


def _chosen_period(request: HttpRequest) -> int:
    for days in PERIODS:
        if str(days) == request.GET.get("days"):
            return days
    return 30
