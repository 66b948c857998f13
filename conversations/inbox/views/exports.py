from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from conversations.chat.export import export_conversations
from conversations.exceptions import Refused
from conversations.inbox.queues import Selection
from conversations.inbox.views.auth import VIEW, render_page, staff_required, staff_user


@staff_required(VIEW, "conversations.export_conversation")
def export(request: HttpRequest) -> HttpResponse:
    """Exports the conversations that the inbox's filters select, or the one that `id` names."""
    selection = Selection(request.GET)
    extension = request.GET.get("format", "txt")
    user = staff_user(request)
    try:
        if not selection.is_valid():
            raise Refused(selection.problem)
        content, media_type = export_conversations(selection.conversations(user), extension, user)
    except Refused as refusal:
        return render_page(request, "refusal", {"reason": str(refusal)}, refusal.status)
    name = f"conversations-{timezone.now():%Y%m%d-%H%M%S}.{extension}"
    return HttpResponse(content, media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})
