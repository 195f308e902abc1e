"""One module for each scheduler that `export` writes for, and what they share."""
