"""Turns a message and its search results into a plan: what the quoter says, and what a model is shown."""
