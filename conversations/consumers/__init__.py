"""WebSocket consumers for customers and staff."""
