"""A backup is a zip file of every table as JSON Lines, so that it restores to SQLite and PostgreSQL alike."""

FORMAT = 1
MANIFEST = "manifest.json"
# What is in the data folder and cannot be made again.
FOLDERS = ("feeds", "mail", "uploads")


class BackupProblem(Exception):
    pass
