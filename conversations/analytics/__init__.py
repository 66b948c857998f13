"""Reports, saved scenarios and the memory lab."""
