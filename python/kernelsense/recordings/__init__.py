"""Reading and annotating the files that radios and their programs write."""
