"""Reading and writing local files, whatever they hold."""
