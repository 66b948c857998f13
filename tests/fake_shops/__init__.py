"""Shops on loopback. Each sells the same few things, and can be changed or made to fail while it runs."""
