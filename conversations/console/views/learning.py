from typing import Any

from django.http import HttpRequest, HttpResponse

from conversations.console.learning import suggestions
from conversations.inbox.views.auth import VIEW, is_htmx, render_page, staff_required, staff_user
from conversations.inbox.views.decorators import back_to, staff_action
from conversations.inbox.views.forms import SuggestionForm

REVIEW = "conversations.review_suggestions"


@staff_required(VIEW, REVIEW)
def learning(request: HttpRequest) -> HttpResponse:
    return render_page(
        request,
        "learning_lists" if is_htmx(request) else "learning",
        {"suggestions": suggestions.open_suggestions(), "results": suggestions.results()},
    )


@staff_action(SuggestionForm, back_to("staff:learning"), VIEW, REVIEW)
def review(request: HttpRequest, id_: int, data: dict[str, Any]) -> None:
    reviewer = staff_user(request).username
    if data["dismiss"]:
        suggestions.dismiss(id_, reviewer)
    elif data["guidance"]:
        suggestions.approve_as_guidance(id_, reviewer, data["guidance"])
    elif "answer" not in data:
        suggestions.approve_as_phrasing(id_, reviewer, data["faq"] or 0, data["question"])
    else:
        suggestions.approve_as_faq(id_, reviewer, data["question"], data["answer"])
