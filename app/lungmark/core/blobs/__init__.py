"""Originals, pixels, features and weights: written once under a key, never changed."""

from lungmark.core.blobs.bucket import Bucket
from lungmark.core.blobs.folder import Folder
from lungmark.core.blobs.seals import sealed, unsealed
from lungmark.core.blobs.store import Blobs

__all__ = ["Blobs", "Bucket", "Folder", "sealed", "unsealed"]
