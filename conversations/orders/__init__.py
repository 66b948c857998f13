"""Takes in the shop's orders, from a file or through the API."""
