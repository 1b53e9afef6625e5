"""Looking after a site's data as a whole: backup, verifying, deletion and retention."""
