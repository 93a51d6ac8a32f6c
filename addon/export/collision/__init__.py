"""What collision adds to a level file."""
