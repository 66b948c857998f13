"""Whether the model's last call worked, and when its provider will shut it down."""

from datetime import date

from conversations.llm import client
from conversations.llm.endpoint import Endpoint, current_endpoint
from conversations.llm.failures import cause_in
from desk import observations
from desk.models import Observation


def record_call(endpoint: Endpoint, error: str) -> None:
    """Notes how a call ended. `error` is empty if it worked."""
    name = f"model {endpoint.id}"
    if endpoint.is_for_customers:
        observations.record_in_passing(name, cause_in(error))
    else:
        observations.record(name, cause_in(error))


def last_call(endpoint: Endpoint) -> Observation | None:
    """The observation's value is the cause of the failure, if it failed."""
    return observations.latest(f"model {endpoint.id}")


def ask_for_shutdown(endpoint: Endpoint | None = None) -> None:
    endpoint = endpoint or current_endpoint()
    if endpoint is None:
        return
    for model in endpoint.models:
        if day := client.run(client.shutdown_date(endpoint, model)):
            observations.record(_shutdown_of(endpoint, model), day.isoformat())


def shutdowns(endpoint: Endpoint) -> dict[str, date]:
    """The day of each model whose shutdown has been announced."""
    days = {}
    for model in endpoint.models:
        if announced := observations.latest(_shutdown_of(endpoint, model)):
            days[model] = date.fromisoformat(announced.value)
    return days


def _shutdown_of(endpoint: Endpoint, model: str) -> str:
    return f"shutdown {endpoint.id} {'main' if model == endpoint.model else 'check'}"
