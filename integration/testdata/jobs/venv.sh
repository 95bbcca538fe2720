# needs: python3
python3 -m venv .venv
.venv/bin/pip --version >&2
.venv/bin/python -c 'import sys; assert sys.prefix != sys.base_prefix; print("done")'
