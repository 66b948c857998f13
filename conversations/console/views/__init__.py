"""The admin's own pages, beside those that Django makes from models."""
