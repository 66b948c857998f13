"""HTTP views for the chat page, the widget and the API."""
