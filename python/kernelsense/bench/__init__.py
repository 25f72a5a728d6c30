"""What `kernelsense bench` times, and how."""
