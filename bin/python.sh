# Sourced by the other scripts. Sets $python to an interpreter that is new enough.
for python in python3.11 python3 python3.12 python3.13 python ""; do
  [ -n "$python" ] || { echo "agentconsole needs Python 3.11 or later on PATH." >&2; exit 1; }
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done

# Container images often set this. uv installs no bytecode, so every start would compile afresh.
unset PYTHONDONTWRITEBYTECODE
