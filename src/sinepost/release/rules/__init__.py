"""What may leave of each table, by stage."""
