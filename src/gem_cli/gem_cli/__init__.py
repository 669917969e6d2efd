"""The gem command."""
