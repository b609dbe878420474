"""What each kind of result is, and what can be asked of any result."""
