"""What the repositories of one machine share: settings, a switch, spend and the agents' quota."""
