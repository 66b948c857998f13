"""WooCommerce: its REST API, and its public Store API."""
