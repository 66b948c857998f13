"""HTTP views for the staff pages."""
