"""The app: a local page that goes from a folder of FCS files to an exported gate and a figure."""
