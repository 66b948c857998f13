"""Importing in the admin: upload, correct the columns, preview, apply, undo."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from catalog import demo
from catalog.admin.import_forms import ImportOptionsForm, UploadForm
from catalog.importing import runs, uploads
from catalog.importing.columns import ROLES
from catalog.importing.diff import ROWS_SHOWN
from catalog.models import ImportRun

State = ImportRun.State
_HEADINGS = {
    "overwritten": "Overwrites an edit made in the admin or through the API",
    "repriced": "Prices changed",
    "withdrawn": "Withdrawn",
    "changed": "Other changes",
    "added": "Added",
}


@admin.register(ImportRun)
class ImportAdmin(admin.ModelAdmin):
    list_display = ["source", "state", "result", "author", "created_at"]
    list_filter = ["state"]
    ordering = ["-id"]

    @admin.display
    def result(self, run: ImportRun) -> str:
        return runs.describe(run.summary["counts"]) if "counts" in run.summary else ""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if not form.is_valid():
            return self._page(request, "upload", {"title": "Import files", "form": form})
        runs.discard_old_uploads()
        files = form.cleaned_data["uploads"]
        run = ImportRun.objects.create(
            source=", ".join(file.name for file in files)[:200], author=request.user.get_username()
        )
        uploads.store(run, files)
        runs.start_in_background(run)
        return redirect("admin:catalog_importrun_change", run.pk)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        may_act = self.has_add_permission(request)
        if not (may_act or (self.has_view_permission(request) and request.method != "POST")):
            raise PermissionDenied
        run = get_object_or_404(ImportRun, pk=object_id if object_id.isdecimal() else 0)
        action = request.POST.get("action")
        form = ImportOptionsForm(
            request.POST if action == "read" else None,
            initial=run.options | {"source": run.source, "replace": run.replace},
        )
        if action and (action != "read" or form.is_valid()):
            self._act(request, run, action, form)
            return redirect("admin:catalog_importrun_change", run.pk)
        rows = run.summary.get("rows", {})
        context = {
            "title": str(run),
            "run": run,
            "form": form,
            "may_act": may_act,
            "is_working": run.state in ImportRun.WORKING,
            "is_open": run.state in (State.PREVIEWED, State.REFUSED) and uploads.are_kept(run),
            "result": self.result(run),
            "groups": [
                (heading, rows[group], len(rows[group]) == ROWS_SHOWN)
                for group, heading in _HEADINGS.items()
                if rows.get(group)
            ],
            "roles": ROLES,
            "has_demo": demo.is_loaded(),
        }
        return self._page(request, "import", context)

    def _act(self, request: HttpRequest, run: ImportRun, action: str, form: ImportOptionsForm) -> None:
        changes: dict[str, Any] = {"author": request.user.get_username()}
        if action == "read":
            columns = [
                f"{name}={role}"
                for name in run.summary.get("columns", ())
                if (role := request.POST.get(f"column-{name}")) in ROLES
            ]
            changes |= {name: form.cleaned_data[name] for name in ("source", "replace")}
            allowed, changes["state"], changes["options"] = (
                [State.PREVIEWED, State.REFUSED],
                State.READING,
                form.chosen() | {"column": columns},
            )
        elif action == "undo":
            allowed, changes = (
                [State.APPLIED],
                {"state": State.UNDOING, "options": run.options | {"undone_by": changes["author"]}},
            )
        elif run.summary.get("withdraws_most") and "confirm" not in request.POST:
            self.message_user(
                request, "Tick the box to confirm that most of the catalogue is to be withdrawn.", "error"
            )
            return
        else:
            allowed, changes["state"] = [State.PREVIEWED], State.APPLYING
        # Of two clicks, only the first finds the run in a state that allows it.
        if ImportRun.objects.filter(pk=run.pk, state__in=allowed).update(
            **changes, progress=0, message="", updated_at=timezone.now()
        ):
            run.refresh_from_db()
            runs.start_in_background(run)

    def _page(self, request: HttpRequest, name: str, context: dict[str, Any]) -> HttpResponse:
        return render(request, f"admin/catalog/{name}.html", self.admin_site.each_context(request) | context)
