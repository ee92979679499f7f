"""What a project runs, read from its scripts, task files, hooks and CI. Nothing is run here."""
