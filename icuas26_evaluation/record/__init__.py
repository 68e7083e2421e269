"""A judged run and its logs. It needs only the standard library, as the sync script does."""
