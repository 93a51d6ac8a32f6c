"""The node groups that apply the edits."""
