"""Build, set-up and demo tooling. Nothing here ships in the extension."""
