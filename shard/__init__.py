"""Buckets, the LMDB store and the scan. Plain classes, which know nothing of Ray."""
