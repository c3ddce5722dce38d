"""What each command does, as library calls that take paths and return a summary."""
