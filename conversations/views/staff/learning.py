from django.http import HttpRequest, HttpResponse

from conversations.learning import suggestions
from conversations.views.staff.auth import VIEW, render_page, staff_required, staff_user
from conversations.views.staff.decorators import back_to, posted

REVIEW = "conversations.review_suggestions"


@staff_required(VIEW, REVIEW)
def learning(request: HttpRequest) -> HttpResponse:
    return render_page(
        request, "learning", {"suggestions": suggestions.open_suggestions(), "results": suggestions.results()}
    )


@posted(back_to("staff:learning"), VIEW, REVIEW)
def review(request: HttpRequest, id_: int) -> None:
    fields, reviewer = request.POST, staff_user(request).username
    if "dismiss" in fields:
        suggestions.dismiss(id_, reviewer)
    elif "guidance" in fields:
        suggestions.approve_as_guidance(id_, reviewer, fields["guidance"])
    else:
        suggestions.approve_as_faq(id_, reviewer, fields.get("question", ""), fields.get("answer", ""))
