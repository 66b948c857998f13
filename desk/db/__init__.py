"""Database helpers: plain SQL, locks, row claims and the worker threads."""
