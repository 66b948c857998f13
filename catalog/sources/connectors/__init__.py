"""Talks to remote sources: feeds, shops' APIs and web sites. Nothing here writes to the database."""
