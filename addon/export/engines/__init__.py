"""What each game engine needs: its presets, and the files that run in a game."""
