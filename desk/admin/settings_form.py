"""The form behind every settings page. It saves only what was edited, and never over a change that it did not show."""

import re
from decimal import Decimal
from typing import Any, cast
from zoneinfo import available_timezones

from django import forms
from django.db import models

from desk.lists import split_values
from desk.models import DeskSettings

_LABELS = {
    "name": "Name of your shop",
    "business_hours": "Hours",
    "accent_colour": "Colour",
    "privacy_url": "Link to your privacy policy",
    "memory_type": "Kind of memory",
    "max_memory_messages": "Messages to remember",
    "customer_notes": "Remember returning customers",
    "policy_wording": "Wording of policies",
    "alert_emails": "E-mail these addresses",
    "refund_window_days": "Days in which a refund can be asked for",
    "refundable_statuses": "Orders that can be refunded",
    "cancellable_statuses": "Orders that can be cancelled",
    "auto_approval_limit": "Refund without a supervisor up to",
    "automatic_actions": "What customers may do without a supervisor",
    "agent_limit": "Agents may refund up to",
    "model_reads_orders": "The model reads orders",
    "return_window_days": "Days in which goods can be returned",
    "return_instructions": "How to send goods back",
    "return_link": "Link for returns",
    "return_fee": "Fee for a return",
    "return_exclusions": "What cannot be returned",
    "goodwill_period_days": "Days in that period",
    "daily_token_budget": "Most tokens in a day",
}
_HELP = {
    "name": "Customers see it at the top of the chat.",
    "widget_origins": "One on each line, such as https://shop.example. With www it is another site, so give both. "
    "https://*.shop.example stands for all of its subdomains.",
    "cancellable_statuses": "The order statuses that mean it has not been sent, separated by commas.",
    "prompt_token_price": "A token is about three quarters of a word. Providers charge for those that the model reads, "
    "the prompt, and for those that it writes. Copy this from your provider's price list. It may be called input.",
    "reply_token_price": "It may be called output. Empty means the same as for prompt tokens.",
}


def _field_for(field: models.Field, **options: Any) -> Any:
    if field.name == "accent_colour":
        options["widget"] = forms.ColorInput
    elif isinstance(field, models.URLField):
        options["assume_scheme"] = "https"
    elif field.name == "goodwill_refunds":
        options["required"] = False
    elif isinstance(field, models.TextField):
        options["widget"] = forms.Textarea({"rows": 3})
    return field.formfield(**options)


def form_for(names: list[str]) -> type["SettingsForm"]:
    options: dict[str, Any] = {"labels": _LABELS, "help_texts": _HELP, "formfield_callback": _field_for}
    return cast(type[SettingsForm], forms.modelform_factory(DeskSettings, SettingsForm, fields=names, **options))


class SettingsForm(forms.ModelForm):
    seen = forms.JSONField(required=False, widget=forms.HiddenInput)  # The values when the page was opened.

    def __init__(self, data: Any, desk: DeskSettings) -> None:
        super().__init__(None if data is None else data.copy(), instance=desk)
        self.stored = {name: _as_text(self.initial[name]) for name in self.fields if name != "seen"}
        self.initial["seen"] = self.stored
        self.edited: dict[str, Any] = {}
        if "time_zone" in self.fields:
            zones = {name for name in available_timezones() if "/" in name} | {desk.time_zone, "UTC"}
            self.fields["time_zone"].widget = forms.Select(choices=[(name, name) for name in sorted(zones)])

    def clean_widget_origins(self) -> str:
        """Turns each value into an origin, as people paste the address of a page or type a bare host name."""
        origins = []
        for value in split_values(self.cleaned_data["widget_origins"]):
            address = value if "://" in value else f"https://{value}"
            origins.append(re.sub(r"(://[^/?#]*).*", r"\1", address))
        return "\n".join(origins)

    def clean_public_url(self) -> str:
        """Returns the desk's root address, as people paste the address of the admin or type a bare host name."""
        address = self.cleaned_data["public_url"].lower()
        if address and "://" not in address:
            address = f"https://{address}"
        return re.sub(r"/(?:admin(?:/.*)?)?$", "", address)

    def clean_goodwill_refunds(self) -> int:
        return self.cleaned_data["goodwill_refunds"] or 0

    def clean(self) -> None:
        """Collects the edited values, and refuses one that someone else has changed since the page was opened."""
        posted = self.cleaned_data.get("seen")
        seen = self.stored | (posted if isinstance(posted, dict) else {})
        for name, stored in self.stored.items():
            if name not in self.cleaned_data:
                continue
            value = _as_text(self.cleaned_data[name])
            if value == seen[name]:
                continue
            self.edited[name] = self.cleaned_data[name]
            if stored not in (seen[name], value):
                now = f"“{stored}”" if stored else "empty"
                self.add_error(name, f"While this page was open, this was changed to {now}. Save again to replace it.")
                seen[name] = stored
        self.data["seen"] = self.fields["seen"].prepare_value(seen)  # type: ignore[index]


def _as_text(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return "" if value is None else str(value).replace("\r\n", "\n").strip()
