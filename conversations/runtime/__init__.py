"""The server process: start-up, Daphne and the list of background jobs."""
