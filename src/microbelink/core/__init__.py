"""What every layer shares: the data, errors, name lookup and progress."""
