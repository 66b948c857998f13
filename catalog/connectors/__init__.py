"""Downloads from remote sources."""
