# The checks of `.ci/run lint`, with the same locked tools. Switch them on with `pre-commit install`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: scripts/ros_env.sh ruff check --fix
        language: script
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: scripts/ros_env.sh ruff format
        language: script
        types: [python]
        require_serial: true
      - id: mypy
        name: mypy
        entry: scripts/ros_env.sh mypy
        language: script
        types: [python]
        pass_filenames: false
      - id: shellcheck
        name: shellcheck
        entry: shellcheck --external-sources
        language: system
        types: [shell]
