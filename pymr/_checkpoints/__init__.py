"""`checkpoint=`: saves finished results in a file, and gives them back to the same job."""
