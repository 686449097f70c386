"""Users' files into typed tables."""
