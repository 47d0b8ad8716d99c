"""Reading and editing FlowJo workspaces."""
