"""The sources that a reply may rest on, the search that finds them, and their text for the prompt."""
