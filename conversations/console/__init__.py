"""What the owner uses to set the desk up, test it and fix its answers."""
