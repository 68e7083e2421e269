"""The competition's topics and messages, for the live nodes and for bags alike."""
