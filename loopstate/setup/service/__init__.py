"""The one user service, which schedules all listed repositories."""
