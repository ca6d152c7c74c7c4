"""A witness's composite, bred from a model of faces. Nothing here can see a gallery."""
