from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from desk.models import DeskSettings
from desk.roles import ROLES
from desk.secrets import identity_secret, webhook_secret
from desk.settings_changes import save_settings

admin.site.site_header = admin.site.site_title = "Factdesk"
admin.site.index_title = "Administration"
admin.site.unregister(User)
_SECRETS = ("webhook_secret", "identity_secret")


@admin.register(User)
class StaffAdmin(UserAdmin):
    list_display = ["username", "first_name", "email", "roles", "is_active"]
    add_fieldsets = (*UserAdmin.add_fieldsets, ("Role", {"fields": ["groups", "first_name", "email"]}))

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    @admin.display
    def roles(self, user: User) -> str:
        return "Superuser" if user.is_superuser else ", ".join(group.name for group in user.groups.all())

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        # Every role opens something in the admin, if only the catalogue entry behind a reply.
        if "groups" in form.changed_data and form.instance.groups.filter(name__in=ROLES).exists():
            User.objects.filter(pk=form.instance.pk).update(is_staff=True)


class DeskSettingsForm(forms.ModelForm):
    def clean_goodwill_refunds(self) -> int:
        return self.cleaned_data["goodwill_refunds"] or 0


@admin.register(DeskSettings)
class DeskSettingsAdmin(admin.ModelAdmin):
    form = DeskSettingsForm
    sections = {
        "Memory": "memory_type max_memory_messages memory_lab customer_notes",
        "The chat page": "name language greeting suggested_questions accent_colour privacy_url",
        "Replies": "tone time_zone policy_wording extra_instructions",
        "Hand-over": "business_hours wait_minutes alert_emails mail webhook webhook_secret",
        "Refund rules": "refund_window_days refundable_statuses cancellable_statuses auto_approval_limit "
        "goodwill_refunds goodwill_period_days",
        "Privacy": "retention_days",
        "Widget": "widget_origins widget_tag identity_secret",
        "Cost": "daily_token_budget prompt_token_price reply_token_price",
    }
    readonly_fields = ["memory_lab", "mail", "webhook", "widget_tag", *_SECRETS]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        hidden = () if self.has_change_permission(request) else _SECRETS
        return [
            (title, {"fields": [name for name in names.split() if name not in hidden]})
            for title, names in self.sections.items()
        ]

    @admin.display(description="Not sure?")
    def memory_lab(self, desk: DeskSettings) -> str:
        link = '<a href="{}">Open the memory lab</a> to find the right budget on your own conversations.'
        return format_html(link, reverse("memory_lab"))

    @admin.display(description="E-mail")
    def mail(self, desk: DeskSettings) -> str:
        if settings.SENDS_MAIL:
            return f"Sent through {settings.EMAIL_HOST}, from {settings.DEFAULT_FROM_EMAIL}."
        return f"Not sent: with no EMAIL_URL, each message is written to {settings.DATA_DIR / 'mail'}."

    @admin.display
    def webhook(self, desk: DeskSettings) -> str:
        return (
            "Set, with DESK_WEBHOOK_URL." if settings.WEBHOOK_URL else "None. Set DESK_WEBHOOK_URL for a CRM or Slack."
        )

    @admin.display(description="Paste into your site")
    def widget_tag(self, desk: DeskSettings) -> str:
        return format_html("<code>{}</code>", f'<script src="{settings.ROOT_URL}/widget.js" async></script>')

    @admin.display(description="Webhook signing secret")
    def webhook_secret(self, desk: DeskSettings) -> str:
        return _revealed(webhook_secret())

    @admin.display(description="Identity signing secret")
    def identity_secret(self, desk: DeskSettings) -> str:
        return _revealed(identity_secret())

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "accent_colour":
            kwargs["widget"] = forms.TextInput({"type": "color"})
        elif db_field.name == "privacy_url":
            kwargs["assume_scheme"] = "https"
        elif db_field.name == "goodwill_refunds":
            kwargs["required"] = False
        elif db_field.get_internal_type() == "TextField":
            kwargs["widget"] = forms.Textarea({"rows": 3, "class": "vLargeTextField"})
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: DeskSettings, form: Any, change: bool) -> None:
        save_settings(obj, request.user.get_username())

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> DeskSettings:
        return DeskSettings.load()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:desk_desksettings_change", 1)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def _revealed(secret: str) -> str:
    return format_html("<details><summary>Show</summary><code>{}</code></details>", secret)
