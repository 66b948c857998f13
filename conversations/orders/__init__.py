"""Order status, refunds and cancellations. No model takes part in them."""
