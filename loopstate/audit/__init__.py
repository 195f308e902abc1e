"""The daily report: what the loops did, what it cost, and what needs a person."""
