"""Reading and writing: FCS files, sheets and event tables. Nothing here knows a model."""
