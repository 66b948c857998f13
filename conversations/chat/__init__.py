"""Messages, hand-over to staff, ratings and exports."""
