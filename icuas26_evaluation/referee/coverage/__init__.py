"""The referee's watch on what it did not see. `record/review.py` lists what that leads to."""
