"""The Prometheus metrics. They cover this process only."""

from prometheus_client import Counter, Gauge, Histogram

TURNS = Counter("factdesk_turns", "Replies given.", ["outcome", "author"])
TURN_SECONDS = Histogram(
    "factdesk_turn_seconds",
    "From a message being stored to its reply.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30),
)
DEFERRED = Counter("factdesk_deferred_turns", "Turns whose customer was told that the desk is busy.")
REJECTED = Counter("factdesk_rejected_drafts", "Drafts that failed the check.", ["kind"])
MODEL_CALLS = Counter("factdesk_model_calls", "Calls of the model.", ["result"])
TOKENS = Counter("factdesk_tokens", "Tokens used, estimated where the server gives no count.", ["kind"])
REFUSED = Counter("factdesk_rate_limited", "Requests refused by a rate limit.", ["limit"])
SOCKETS = Gauge("factdesk_open_sockets", "Open sockets.")
BREAKER = Gauge("factdesk_model_breaker_open", "1 while the model is being left alone.")
WAITING = Gauge("factdesk_waiting_conversations", "Customers waiting for a person, in all processes.")
UNDELIVERED = Gauge("factdesk_undelivered", "E-mails and webhooks still to be delivered, in all processes.")
INDEX_BACKLOG = Gauge("factdesk_index_backlog", "Entries not yet in Chroma.")
