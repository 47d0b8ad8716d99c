"""Labels for events: dye levels, and labelled events in memory."""
