"""Taking studies from the PACS, and returning results to it."""
