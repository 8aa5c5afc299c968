"""The command line. Commands import NumPy and pandas when they run, so that --help is fast."""
