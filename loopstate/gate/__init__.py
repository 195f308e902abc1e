"""What loops and people ask of the gate: runs, locks and pauses."""
