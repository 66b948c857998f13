"""Programs for working on Factdesk. They are not in the wheel."""
