"""Connected shops in the admin."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from catalog.admin.feeds import SourceAdmin
from catalog.admin.shop_forms import ShopForm
from catalog.importing import runs
from catalog.models import Feed, ImportRun, Shop
from catalog.sources.connectors.registry import CONNECTORS
from catalog.sources.feeds.schedule import read_in_a_process
from catalog.sources.shops import configuration, preview
from desk import audit
from desk.scheduler import run_in_background

_KEYS = ("Keys", {"fields": ["key", "secret", "token"], "classes": ["shop-keys"]})
_WHERE = (None, {"fields": ["location", "platform"]})


@admin.register(Shop)
class ShopAdmin(SourceAdmin):
    form = ShopForm
    list_display = ["name", "connected_by", "state", "last_success_at", "last_result"]

    @admin.display
    def connected_by(self, shop: Shop) -> str:
        return CONNECTORS[shop.platform].label

    @admin.display
    def state(self, shop: Shop) -> str:
        return configuration.state_of(shop)

    def get_fieldsets(self, request: HttpRequest, obj: Shop | None = None) -> Any:
        may_change = self.has_change_permission(request)
        if not obj:
            return [_WHERE, _KEYS]
        reading_fields = ["name"]
        if obj.validators:
            reading_fields.append("enabled")
        reading_fields.append("minutes")
        if may_change:
            reading_fields.append("left_out")
        orders = ("Orders", {"fields": ["looks_up_orders", "moves_money"], "classes": ["shop-orders"]})
        reading = ("Reading", {"fields": reading_fields})
        if may_change:
            return [_WHERE, _KEYS, orders, reading]
        return [_WHERE, orders, reading]

    def get_urls(self) -> Any:
        read_url = path("<int:id_>/read/", self.admin_site.admin_view(self.read_view), name="catalog_shop_read")
        return [read_url, *super().get_urls()]

    @method_decorator(sensitive_post_parameters())
    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        context: dict[str, Any] = {
            "title": "Connect a shop",
            "show_save_and_add_another": False,
            "show_save_and_continue": False,
        }
        if object_id and (shop := self.get_object(request, object_id)):
            parts = list(configuration.describe(shop)) if shop.validators else []
            context["is_reading"] = request.GET.get("reading") == _last_read(shop)
            context |= {"title": shop.name, "subtitle": None, "shop": shop, "state": self.state(shop), "parts": parts}
        return super().changeform_view(request, object_id, form_url, context)

    def save_model(self, request: HttpRequest, obj: Shop, form: Any, change: bool) -> None:
        configuration.save(obj, request.user.get_username())
        if form.new_connection or "left_out" in form.changed_data or not obj.validators:
            self._preview(request, obj, form.new_connection)
        elif form.changed_data:
            Feed.objects.filter(pk=obj.pk).update(next_read_at=timezone.now(), next_poll_at=None)

    def response_add(self, request: HttpRequest, obj: Shop, post_url_continue: str | None = None) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Shop) -> HttpResponse:
        if run := obj.imports.filter(state=ImportRun.State.READING).last():
            return redirect("admin:catalog_importrun_change", run.pk)
        self.message_user(request, "Saved.")
        return redirect("admin:catalog_shop_change", obj.pk)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        with transaction.atomic():
            for shop in queryset:
                preview.discard_previews(shop)
                shop.imports.update(source=shop.name)
                audit.record(request.user.get_username(), "shop settings", "deleted", shop=shop.pk)
        super().delete_queryset(request, queryset)

    @method_decorator(require_POST)
    def read_view(self, request: HttpRequest, id_: int) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        shop = get_object_or_404(Shop, pk=id_)
        if "preview" in request.POST or not shop.enabled:
            return redirect("admin:catalog_importrun_change", self._preview(request, shop).pk)
        run_in_background("feed", read_in_a_process, shop)
        return redirect(reverse("admin:catalog_shop_change", args=[shop.pk], query={"reading": _last_read(shop)}))

    def _preview(self, request: HttpRequest, shop: Shop, connection: dict[str, str] | None = None) -> ImportRun:
        run = preview.begin(shop, request.user.get_username(), connection)
        transaction.on_commit(partial(runs.start_in_background, run))
        return run


def _last_read(shop: Shop) -> str:
    """When the shop was last read, as text for a URL. After "Read now", the shop's page waits for it to change."""
    return str(shop.last_read_at.timestamp() if shop.last_read_at else 0)
