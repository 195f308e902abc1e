"""LOOP.md, the budget and the denylists, as a Policy."""
