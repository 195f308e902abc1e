"""Arguments and rendering. Each command's module loads only when it is called."""
