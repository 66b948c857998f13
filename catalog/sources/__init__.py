"""The sources that the catalogue is regularly read from: feeds and connected shops."""
