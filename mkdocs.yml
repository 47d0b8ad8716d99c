site_name: scattergate
theme:
  name: readthedocs
  highlightjs: false
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
extra_css: [tables.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core, flowkit_plugin]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            docstring_section_style: list
nav:
  - index.md
  - Start here:
      - will-it-work.md
      - install.md
      - tutorial-kill-curve.md
      - tutorial-dye.md
      - planning.md
  - Using it:
      - app.md
      - first-folder.md
      - sheet.md
      - training.md
      - dyes.md
      - results.md
      - curves.md
      - other-tools.md
      - r-and-anndata.md
      - flowkit.md
  - Looking things up:
      - messages.md
      - glossary.md
      - commands.md
      - python.md
      - api.md
      - files.md
      - model-file.md
  - How it works:
      - methods.md
      - benchmarks.md
      - architecture.md
