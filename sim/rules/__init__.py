"""`Rules`, their files and their text, and the records in which a game describes itself."""
