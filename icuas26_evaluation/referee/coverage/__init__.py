"""The referee's watch on what it did not see."""
