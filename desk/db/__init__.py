"""Database helpers: a compressed field, locks between processes, and the threads that run queries."""
