"""Studies of the encodings. Each module is a stage that ends in a figure and a table."""
