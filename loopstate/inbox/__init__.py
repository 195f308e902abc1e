"""Find all that needs a person, list it, and notify them."""
