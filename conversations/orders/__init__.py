"""Orders, and the actions on them. A model, a form or staff propose an action; this code decides and executes it."""
