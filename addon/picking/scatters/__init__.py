"""What can be done with chosen instances: remove them, restore them, or make them real."""
