"""What the views share: error responses, rate limits and the language of a request."""
