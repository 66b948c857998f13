"""Photos and PDFs that customers and staff attach to messages."""
