"""The chat as a customer first sees it, for the frame on the widget's pages."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.clickjacking import xframe_options_sameorigin

from conversations.channels.web import chat
from conversations.console.views.pages import admin_page
from desk import security
from desk.models import DeskSettings


@admin_page()
@xframe_options_sameorigin
def preview(request: HttpRequest) -> HttpResponse:
    response = chat.render_page(request, DeskSettings.load(), {"is_framed": True, "is_preview": True})
    response[security.HEADER] = security.policy(["'self'"])
    return response
