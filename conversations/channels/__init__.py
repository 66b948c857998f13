"""The ways in which customers reach the desk. Each receives their messages, and renders and sends the replies."""
