"""Shopify: its Admin GraphQL API, and the public list of its products."""
