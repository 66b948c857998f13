"""Where a catalogue comes from again and again: feeds and connected shops."""
