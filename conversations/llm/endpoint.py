"""Which model to call, where, and with what key: from the variables, else from the admin."""

from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from django.conf import settings

from desk.models import ModelSettings
from desk.secrets import decrypt, derived

OPENAI = "https://api.openai.com/v1"
PROVIDERS = {
    OPENAI: "OpenAI",
    "https://generativelanguage.googleapis.com/v1beta/openai": "Google Gemini",
    "https://api.mistral.ai/v1": "Mistral",
    "https://api.groq.com/openai/v1": "Groq",
    "https://openrouter.ai/api/v1": "OpenRouter",
    "http://127.0.0.1:11434/v1": "Ollama, on the desk's own machine",
}


# Where each provider issues its keys.
KEY_PAGES = {
    "OpenAI": "https://platform.openai.com/api-keys",
    "Google Gemini": "https://aistudio.google.com/apikey",
    "Mistral": "https://console.mistral.ai/api-keys",
    "Groq": "https://console.groq.com/keys",
    "OpenRouter": "https://openrouter.ai/keys",
}


@dataclass(frozen=True)
class Endpoint:
    address: str
    key: str = field(repr=False)
    model: str
    check_model: str
    reasoning_effort: str = ""
    is_for_customers: bool = field(default=True, compare=False)  # If not, its calls skip the circuit breaker.

    @property
    def host(self) -> str:
        return urlsplit(self.address).hostname or ""

    @property
    def is_openai(self) -> bool:
        """True for its regional hosts too, such as eu.api.openai.com."""
        return f".{self.host}".endswith(".api.openai.com")

    @property
    def models(self) -> list[str]:
        """The model that writes, and the one for second opinions if it is another."""
        return list(dict.fromkeys([self.model, self.check_model]))

    @cached_property
    def id(self) -> str:
        """A hash of the settings, under which the model's last call is recorded."""
        return derived(f"endpoint {[self.address, self.key, self.model, self.check_model]}")[:16]


def is_set_by_variables() -> bool:
    return bool(settings.MODEL_NAME)


def current_endpoint() -> Endpoint | None:
    """None if no model is set. Each turn reads it, so a change in the admin holds at once, in every process."""
    if not is_set_by_variables():
        return endpoint_of(ModelSettings.load())
    return Endpoint(
        address=settings.MODEL_BASE_URL or OPENAI,
        key=settings.MODEL_API_KEY,
        model=settings.MODEL_NAME,
        check_model=settings.CHECK_MODEL_NAME,
        reasoning_effort=settings.MODEL_REASONING_EFFORT,
    )


def endpoint_of(chosen: ModelSettings) -> Endpoint | None:
    if not chosen.address:
        return None
    model = settings.NAMED_MODEL or chosen.model
    usual_effort = "none" if model == settings.DEFAULT_MODEL else ""
    key = decrypt(chosen.key) if chosen.key else None
    return Endpoint(
        address=chosen.address,
        key=key or "",
        model=model,
        check_model=settings.CHECK_MODEL_NAME or chosen.check_model or model,
        reasoning_effort=settings.MODEL_REASONING_EFFORT or usual_effort,
    )
