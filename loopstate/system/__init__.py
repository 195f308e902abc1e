"""Every call to git, processes, file locks, atomic writes and the clock."""
