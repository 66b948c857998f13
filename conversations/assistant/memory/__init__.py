"""The buffer of recent messages, and notes about a customer."""
