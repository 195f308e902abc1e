"""What concurrent loops share besides tasks: the workspace, the outside world, and results."""
