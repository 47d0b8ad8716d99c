"""FCS files: reading them, and writing copies that keep their bytes."""
