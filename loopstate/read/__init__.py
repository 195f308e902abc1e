"""Files to model: the only part that knows Markdown, YAML and how people spell things."""
