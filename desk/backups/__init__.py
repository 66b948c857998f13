"""A backup is a zip file of every table as JSON Lines, so that it restores to SQLite and PostgreSQL alike."""

FORMAT = 1
MANIFEST = "manifest.json"
STORAGE = "storage/"  # The files that rows name, from Django's storage.
# What is in the data folder and cannot be made again.
FOLDERS = ("feeds", "mail", "uploads")


class BackupProblem(Exception):
    pass
