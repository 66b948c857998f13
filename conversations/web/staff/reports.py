from django.http import HttpRequest, HttpResponse

from conversations.insights.reports import report_on
from conversations.web.chart import columns, shares
from conversations.web.staff.access import VIEW, needs, show
from desk.models import DeskSettings

PERIODS = (7, 30, 90)


@needs(VIEW, "conversations.view_reports")
def reports(request: HttpRequest) -> HttpResponse:
    days = next((days for days in PERIODS if str(days) == request.GET.get("days")), 30)
    report = report_on(days, DeskSettings.load())
    daily = report["daily"]
    charts = {
        "conversations": columns(daily, {"solved": "Answered", "handed_over": "Handed over", "left": "Left"}),
        "tokens": columns(daily, {"prompt_tokens": "Prompt", "reply_tokens": "Reply"}),
        "latency": columns(daily, {"milliseconds": "Mean time to a reply, ms"}),
        "first_reply": columns(daily, {"first_reply_minutes": "Mean wait for a person, minutes"}),
        **{name: shares(report[name]) for name in ("ratings", "rejections", "most_asked")},
    }
    return show(request, "reports", {"report": report, "charts": charts, "days": days, "periods": PERIODS})
