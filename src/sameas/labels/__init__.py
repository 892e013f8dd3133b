"""What people have decided about pairs."""
