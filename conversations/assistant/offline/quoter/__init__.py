"""Writes a reply from the evidence, without a model."""
