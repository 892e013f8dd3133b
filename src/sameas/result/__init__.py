"""What a job returns: tables, the summary and the saved folder."""
