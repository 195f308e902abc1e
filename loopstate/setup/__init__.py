"""What `init` and `export` write."""
