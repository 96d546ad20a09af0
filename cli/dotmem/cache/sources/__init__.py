"""What memory reads: notes, auto memory and conversations, each behind the interface in `source`."""
