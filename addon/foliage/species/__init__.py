"""The kinds of plant that one modifier arches: finding them, and storing their table."""
