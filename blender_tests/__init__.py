"""Tests of the installed zip. Run them with `make test` and `make test-viewport`."""
