"""The admin's list of attributes, where the owner decides which of them customers may hear of."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path

from catalog.entries import privacy
from catalog.importing.privacy import attributes_to_decide
from catalog.models import Attribute


@admin.register(Attribute)
class AttributeAdmin(admin.ModelAdmin):
    """One row for each name. An item's own values are edited on its page."""

    def get_urls(self) -> list[URLPattern]:
        return [path("", self.admin_site.admin_view(self.changelist_view), name="catalog_attribute_changelist")]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        may_decide = self.has_change_permission(request)
        if not may_decide and (not self.has_view_permission(request) or request.method == "POST"):
            raise PermissionDenied
        decisions = privacy.decisions()
        stored = Attribute.objects.order_by().values("name").annotate(items=Count("id"), example=Max("value"))
        rows: dict[str, dict[str, Any]] = {name: {"name": name, "items": 0} for name in decisions}
        rows |= {row["name"]: dict(row) for row in stored}
        doubtful = attributes_to_decide()
        if request.method == "POST":
            self._decide(request, rows)
            return redirect("admin:catalog_attribute_changelist")
        for name, row in rows.items():
            row["is_doubtful"] = name in doubtful
            row["is_private"] = decisions.get(name) is False and not row["items"]
        context = {
            "title": "Attributes",
            "rows": sorted(rows.values(), key=lambda row: (not row["is_doubtful"], row["name"])),
            "asked": rows.get(request.GET.get("private", "")),
            "may_decide": may_decide,
        }
        return render(request, "admin/catalog/attributes.html", self.admin_site.each_context(request) | context)

    def _decide(self, request: HttpRequest, rows: dict[str, dict[str, Any]]) -> None:
        if (name := request.POST.get("public", "")) in rows:
            privacy.remember({name: True})
            message = f"“{name}” is public."
            if not rows[name]["items"]:
                message += " Import it again to fill it."
            self.message_user(request, message)
        elif (name := request.POST.get("private", "")) in rows:
            count = privacy.make_private(name, request.user.get_username())
            noun = "item" if count == 1 else "items"
            self.message_user(request, f"“{name}” is private, and was taken off {count:,} {noun}.")
