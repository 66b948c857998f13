from django.http import HttpRequest, HttpResponse

from conversations.insights import suggestions
from conversations.web.staff.access import VIEW, member, needs, show
from conversations.web.staff.posting import back_to, posted

REVIEW = "conversations.review_suggestions"


@needs(VIEW, REVIEW)
def learning(request: HttpRequest) -> HttpResponse:
    return show(request, "learning", {"suggestions": suggestions.open_suggestions(), "results": suggestions.results()})


@posted(back_to("staff:learning"), VIEW, REVIEW)
def review(request: HttpRequest, id_: int) -> None:
    fields, reviewer = request.POST, member(request).username
    if "dismiss" in fields:
        suggestions.dismiss(id_, reviewer)
    elif "guidance" in fields:
        suggestions.approve_as_guidance(id_, reviewer, fields["guidance"])
    else:
        suggestions.approve_as_faq(id_, reviewer, fields.get("question", ""), fields.get("answer", ""))
