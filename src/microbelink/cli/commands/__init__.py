"""One module per command. Each defines a click command with the module's name."""
