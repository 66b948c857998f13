"""Customer data and privacy: notes, masking, verification and erasure."""
