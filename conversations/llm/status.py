"""Whether the model's last call worked, and when its provider will shut it down."""

from datetime import date

from conversations.llm import client
from conversations.llm.endpoint import Endpoint, current_endpoint
from desk import observations
from desk.models import Observation

# By the openai SDK's class of error.
_CAUSES = {
    "APIConnectionError": "The model's server could not be reached. Check its address, and that it runs.",
    "AuthenticationError": "The server refused the key. Enter it again.",
    "PermissionDeniedError": "The server does not let this key use the model.",
    "NotFoundError": "The server has no such model, or the address is wrong. Most addresses end in /v1.",
    "RateLimitError": "The provider refused: a rate limit was reached, or the account is out of credit.",
    "InternalServerError": "The model's server had a fault of its own. Try again later.",
    "BadRequestError": "The server refused the request. It may not be a chat model.",
}


def cause_of(error: str) -> str:
    """In plain words, and without the server's own, which may quote a customer."""
    kind = error.partition(":")[0]
    return _CAUSES.get(kind, f"The answer could not be read ({kind})." if kind.isidentifier() else kind)


def record_call(endpoint: Endpoint, error: str) -> None:
    record = observations.record_in_passing if endpoint.is_for_customers else observations.record
    record(f"model {endpoint.id}", error and cause_of(error))


def last_call(endpoint: Endpoint) -> Observation | None:
    """Its value is the cause of the failure, if it failed."""
    return observations.latest(f"model {endpoint.id}")


def ask_for_shutdown(endpoint: Endpoint | None = None) -> None:
    if endpoint := endpoint or current_endpoint():
        for model in {endpoint.model, endpoint.check_model}:
            if day := client.run(client.shutdown_date(endpoint, model)):
                observations.record(_shutdown_of(endpoint, model), day.isoformat())


def shutdowns(endpoint: Endpoint) -> dict[str, date]:
    seen = {
        model: observations.latest(_shutdown_of(endpoint, model)) for model in (endpoint.model, endpoint.check_model)
    }
    return {model: date.fromisoformat(each.value) for model, each in seen.items() if each}


def _shutdown_of(endpoint: Endpoint, model: str) -> str:
    return f"shutdown {endpoint.id} {'main' if model == endpoint.model else 'check'}"
