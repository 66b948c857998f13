"""The buffer of recent messages, and notes taken from what a customer says."""
