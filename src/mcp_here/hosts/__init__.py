"""What each host tells us, and where and how it keeps its configuration."""
