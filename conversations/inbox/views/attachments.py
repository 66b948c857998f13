import uuid

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from conversations.attachments import store
from conversations.chat import files
from conversations.exceptions import Refused
from conversations.http.errors import as_text
from conversations.inbox.views.auth import CHANGE, VIEW, staff_required, staff_user


@staff_required(VIEW, CHANGE)
@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    try:
        conversation_id = uuid.UUID(request.GET.get("conversation", ""))
    except ValueError:
        conversation_id = None
    try:
        file = files.receive(request, store.uploader_for(staff_user(request)), conversation_id)
    except Refused as refusal:
        return as_text(str(refusal), refusal.status)
    return JsonResponse(files.described(file, reverse("staff:attachment", args=[file.pk])), status=201)


@staff_required(VIEW)
@require_safe
def download(request: HttpRequest, file_id: uuid.UUID) -> HttpResponse:
    try:
        return files.respond(request, store.open_to_staff(staff_user(request)), file_id)
    except Refused as refusal:
        return as_text(str(refusal), refusal.status)
