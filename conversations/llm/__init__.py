"""Calls the language model, behind a circuit breaker and a token budget."""
