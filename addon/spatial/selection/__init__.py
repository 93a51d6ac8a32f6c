"""Tests geometry against a marquee's outline."""
