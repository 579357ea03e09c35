"""Words and figures for people: safe text, numbers in words, and the blocks of a page."""
