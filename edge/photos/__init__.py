"""Photos on disk, and the folders that label them."""
