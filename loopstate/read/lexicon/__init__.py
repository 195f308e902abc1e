"""The words that people use for things."""
