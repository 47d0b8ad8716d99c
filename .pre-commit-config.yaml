# The tools come from the active environment, which has the [dev] extra. mypy and lint-imports need its libraries.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: system
        types: [python]
        require_serial: true
      # A change to one file can break another, so these two always read the whole project.
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: (\.py|^pyproject\.toml)$
        pass_filenames: false
      - id: lint-imports
        name: lint-imports
        entry: lint-imports
        language: system
        files: (\.py|^pyproject\.toml)$
        pass_filenames: false
