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
    is_for_customers: bool = field(default=True, compare=False)  # If not, its calls pass the circuit breaker by.

    @property
    def host(self) -> str:
        return urlsplit(self.address).hostname or ""

    @cached_property
    def id(self) -> str:
        """Differs as soon as any setting does, and gives the key away to nobody."""
        return derived(f"endpoint {[self.address, self.key, self.model, self.check_model]}")[:16]


def is_set_by_variables() -> bool:
    return bool(settings.MODEL_NAME)


def current_endpoint() -> Endpoint | None:
    """Read for each turn, so a change in the admin holds from the next one, in every process."""
    if not is_set_by_variables():
        return endpoint_of(ModelSettings.load())
    address, effort = settings.MODEL_BASE_URL or OPENAI, settings.MODEL_REASONING_EFFORT
    return Endpoint(address, settings.MODEL_API_KEY, settings.MODEL_NAME, settings.CHECK_MODEL_NAME, effort)


def endpoint_of(chosen: ModelSettings) -> Endpoint | None:
    if not chosen.address:
        return None
    model = settings.NAMED_MODEL or chosen.model
    check_model = settings.CHECK_MODEL_NAME or chosen.check_model or model
    effort = settings.MODEL_REASONING_EFFORT or "none" * (model == settings.DEFAULT_MODEL)
    return Endpoint(chosen.address, (chosen.key and decrypt(chosen.key)) or "", model, check_model, effort)
