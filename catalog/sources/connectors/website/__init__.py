"""A shop that is read from its public web site, with no key."""
