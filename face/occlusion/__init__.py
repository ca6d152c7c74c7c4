"""Searching with a photo in which sunglasses, a scarf or a mask hide part of the face."""
