"""Result files and runs as facts: every figure that a post could print, with its names."""
