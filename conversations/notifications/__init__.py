"""Outgoing e-mail and webhooks."""
