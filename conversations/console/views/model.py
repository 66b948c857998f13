"""Choosing, testing and saving the model."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.validators import RegexValidator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.debug import sensitive_post_parameters

from conversations.console import attention, model_check
from conversations.console.views.pages import admin_page, go_to, render_page
from conversations.llm import client, status
from conversations.llm.endpoint import (
    KEY_PAGES,
    OPENAI,
    PROVIDERS,
    Endpoint,
    current_endpoint,
    endpoint_of,
    is_set_by_variables,
)
from conversations.llm.failures import cause_in, servers_words_in
from desk.models import DeskSettings, ModelSettings
from desk.secrets import encrypt
from desk.settings_changes import save_service

OTHER = "other"
_PRINTABLE = RegexValidator(r"\A[!-~]+\Z", "It has a space or a character that no key has. Copy it again.")


class ModelForm(forms.Form):
    provider = forms.ChoiceField(
        choices=[*PROVIDERS.items(), (OTHER, "Another address")],
        help_text="The company that runs the AI, and bills you for it. Each offers several AIs, called models.",
    )
    address = forms.CharField(
        required=False, max_length=500, help_text="Of a server that has OpenAI's API, such as https://llm.example/v1."
    )
    key = forms.CharField(
        required=False,
        max_length=2000,
        validators=[_PRINTABLE],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="A long password from your account with the provider. It is stored encrypted, and never shown again.",
    )
    model = forms.CharField(required=False, max_length=200)
    check_model = forms.CharField(
        label="Model for second opinions",
        required=False,
        max_length=200,
        help_text="It reads the sentences that code cannot check. Empty means the same model.",
    )

    def __init__(self, data: Any, saved: ModelSettings) -> None:
        if saved.address in PROVIDERS or not saved.address:
            initial = {"provider": saved.address or OPENAI}
        else:
            initial = {"provider": OTHER, "address": saved.address}
        super().__init__(data, initial=initial | {"model": saved.model, "check_model": saved.check_model})
        self.saved = saved
        if saved.key:
            self.fields["key"].help_text = "A key is saved. Leave this empty to keep it, unless the address changes."

    def clean_address(self) -> str:
        provider = self.cleaned_data.get("provider", "")
        if provider != OTHER:  # A listed provider's value is its address.
            return str(provider)
        address = self.cleaned_data["address"].rstrip("/")
        try:
            parts = urlsplit(address)
            is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_usable = False
        if not is_usable or not address.isprintable() or " " in address:
            raise forms.ValidationError("Write the whole address, such as https://llm.example/v1.")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise forms.ValidationError(
                "Give the address with no password and nothing after a ?. A key has its own box."
            )
        return str(address)

    def chosen(self) -> ModelSettings:
        """Returns the form's settings, unsaved. The saved key is kept only for the same address."""
        data = self.cleaned_data
        if data["key"]:
            key = encrypt(data["key"])
        elif data["address"] == self.saved.address:
            key = self.saved.key
        else:
            key = ""
        return ModelSettings(1, data["address"], key, data["model"], data["check_model"])


@admin_page(attention.MAY_SET_MODEL)
@sensitive_post_parameters()
def model(request: HttpRequest) -> HttpResponse:
    saved = ModelSettings.load()
    action = request.POST.get("action")
    form = ModelForm(request.POST if request.method == "POST" and not is_set_by_variables() else None, saved)
    context: dict[str, Any] = {"form": form, "saved": saved, "key_pages": KEY_PAGES}
    if is_set_by_variables():
        if action == "test":
            context |= _test(current_endpoint())
    elif action == "remove":
        return _save(request, ModelSettings(pk=1), "The model and its key were removed, so the catalogue is quoted.")
    elif form.is_valid():
        chosen = form.chosen()
        context["is_key_dropped"] = bool(saved.key and not chosen.key)
        if action == "list":
            context |= _list_models(form, chosen)
        elif not (chosen.model or settings.NAMED_MODEL):
            form.add_error("model", "List the models and choose one, or type its name.")
        elif action == "test":
            context |= _test(endpoint_of(chosen))
        else:
            confirmation = "Saved. The model writes from the next message."
            if context["is_key_dropped"]:
                confirmation += " The earlier key was removed, as the address changed."
            return _save(request, chosen, confirmation)
    endpoint = current_endpoint()
    overriding = {"DESK_MODEL": settings.NAMED_MODEL, "DESK_CHECK_MODEL": settings.CHECK_MODEL_NAME}
    context |= {
        "endpoint": endpoint,
        "last_call": status.last_call(endpoint) if endpoint else None,
        "notices": list(attention.about_the_model()),
        "is_set_by_variables": is_set_by_variables(),
        "overriding": {name: value for name, value in overriding.items() if value},
    }
    return render_page(request, "model", context)


def _list_models(form: ModelForm, chosen: ModelSettings) -> dict[str, Any]:
    """Turns the form's model field into a list of the server's models. Returns what the page shows of the result."""
    endpoint = endpoint_of(chosen)
    assert endpoint is not None
    try:
        names = client.run(client.list_models(endpoint))
    except client.ListingFailed as failure:
        error = str(failure)
        return {"failure": f"The models could not be listed. {cause_in(error)}", "detail": servers_words_in(error)}
    if not names:
        return {"failure": "The server lists no models. Type the name of one."}
    if not chosen.model and settings.DEFAULT_MODEL in names:
        form.data = form.data.dict() | {"model": settings.DEFAULT_MODEL}  # type: ignore[attr-defined]
    choices = dict.fromkeys([chosen.model, *names])
    form.fields["model"].widget = forms.Select(choices=[(name, name or "Choose one") for name in choices])
    return {"listed": len(names)}


def _test(endpoint: Endpoint | None) -> dict[str, Any]:
    assert endpoint is not None
    try:
        trials = model_check.try_models(endpoint, DeskSettings.load())
    except model_check.TrialFailed as failure:
        return {"failure": f"The test of {failure.model} failed. {failure.cause}", "detail": failure.servers_words}
    return {"trial": trials[0], "warnings": [warning for trial in trials for warning in trial.warnings]}


def _save(request: HttpRequest, chosen: ModelSettings, confirmation: str) -> HttpResponse:
    save_service(chosen, request.user.get_username())
    messages.success(request, confirmation)
    return go_to(request, request.path)
