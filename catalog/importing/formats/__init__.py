"""One reader for each format. That of a shop's export has `read(columns, options, reading)`."""
