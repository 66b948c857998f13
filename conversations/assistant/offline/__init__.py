"""Answers with no model, by rules of English. Nothing else in `assistant` imports it."""
