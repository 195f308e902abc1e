"""The second pass, which reports each line that has a rule's shape and gave no fact."""
