"""One module for each agent, named after it. Each meets `agents.adapter.Adapter`."""
