"""All that we ask of GitHub, through `gh`: main's CI, and the open pull requests."""
