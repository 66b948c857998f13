"""What the staff inbox lists and shows."""
