"""Watching over a running site: the audit trail, its health, metrics, jobs and storage."""
