"""Text jobs: mappers over files, and other people's string functions over lists."""
