#!/usr/bin/env bash
# Installs the programs that read our ISA, ASlib and IOHprofiler exports, each in an environment of
# its own, because their requirements clash with ours and with each other's. Needs uv and Python 3.12.
#
#   tests/reporting/exports/install_readers.sh FOLDER [PYTHON]
#   KNAPSCAPE_READERS=FOLDER pytest tests/reporting/exports
set -euo pipefail

folder=${1:?usage: install_readers.sh FOLDER [PYTHON]}
python=${2:-3.12}

install() {
    local format=$1
    shift
    uv venv --quiet --allow-existing --python "$python" "$folder/$format"
    uv pip install --quiet --python "$folder/$format/bin/python" "$@"
}

install isa instancespace==0.4.1 "numpy<2"
install aslib "asf[aslib]==0.1.8"
install ioh iohinspector==0.0.8
