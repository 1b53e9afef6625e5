"""What an admin does when patients are confused: corrections, merges and splits, each of them on record."""
