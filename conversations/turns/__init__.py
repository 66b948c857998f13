"""Runs one turn, from the customer's message to the stored reply."""
