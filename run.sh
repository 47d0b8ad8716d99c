#!/usr/bin/env bash
# Sets up a virtual environment on first use, then runs scattergate in it.
#   ./run.sh COMMAND ...       any scattergate command
#   ./run.sh test ...          the quick tests
#   ./run.sh test --slow ...   all tests
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
venv=${SCATTERGATE_VENV:-$here/.venv}

if ! cmp -s "$here/pyproject.toml" "$venv/installed-from"; then
  echo "Installing into $venv. This takes a few minutes, once." >&2
  "${PYTHON:-python3}" -m venv "$venv"
  # The tested release, first and alone, so that a CPU build is kept wherever pip is set up to find one.
  "$venv/bin/pip" install --quiet torch==2.13.0
  "$venv/bin/pip" install --quiet --editable "${here}[dev]"
  cp "$here/pyproject.toml" "$venv/installed-from"
fi

if [ "${1:-}" = test ]; then
  shift
  chosen="not slow"
  if [ "${1:-}" = --slow ]; then
    shift
    chosen=""
  fi
  # Each worker has a core, on which further threads would only spin.
  export OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE
  exec "$venv/bin/python" -m pytest -c "$here/pyproject.toml" --numprocesses 2 --dist loadfile --no-loadscope-reorder \
    -m "$chosen" "$@"
fi
exec "$venv/bin/scattergate" "$@"
