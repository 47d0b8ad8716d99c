"""Tables as people save them, and tables of events."""
