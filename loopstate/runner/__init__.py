"""Run the loops' commands under their leases, on time."""
