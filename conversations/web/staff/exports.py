from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from conversations import exporting
from conversations.inputs import Refused
from conversations.queues import Selection
from conversations.web.staff.access import VIEW, member, needs, show


@needs(VIEW, "conversations.export_conversation")
def export(request: HttpRequest) -> HttpResponse:
    """Whatever the inbox's filters select, or the one conversation that `id` names."""
    selection, ending = Selection(request.GET), request.GET.get("format", "txt")
    try:
        if not selection.is_valid():
            raise Refused(selection.problem)
        content, media_type = exporting.export(selection.conversations(member(request)), ending, member(request))
    except Refused as refusal:
        return show(request, "refusal", {"reason": str(refusal)}, refusal.status)
    name = f"conversations-{timezone.now():%Y%m%d-%H%M%S}.{ending}"
    return HttpResponse(content, media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})
