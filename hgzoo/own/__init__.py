"""Users' own data: files and DataFrames, with their own ids, columns and labels."""
