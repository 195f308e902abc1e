"""The pre-flight: ask a loop's `when` whether there is work. It runs outside any transaction."""
