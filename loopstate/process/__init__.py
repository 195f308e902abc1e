"""Commands in process groups that cannot outlive their right to run."""
