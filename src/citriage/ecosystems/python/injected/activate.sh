# Two ways in, since each can be lost: a check may set PYTHONPATH itself, or make a new environment.
export PYTHONPATH="$CITRIAGE_PROBE/python${PYTHONPATH:+:$PYTHONPATH}"

# The hook does nothing without CITRIAGE_PROBE, so it may stay. Only the tree's private environments get it.
(
  set +e
  shopt -s nullglob dotglob
  hook='import os; "CITRIAGE_PROBE" in os.environ and exec(open(os.environ["CITRIAGE_PROBE"] + "/python/start.py").read(), {})'
  IFS=: read -ra folders <<<"$PATH"
  for prefix in "${folders[@]%/bin}" {"$CITRIAGE_ROOT","$PWD","$TMPDIR"}/{*,*/.venv,*/*/.venv,.tox/*,.nox/*} \
    "$HOME"/{*,.cache/pypoetry/virtualenvs/*,.local/share/virtualenvs/*,.local/share/hatch/env/virtual/*/*/*}; do
    case $prefix in "$CITRIAGE_ROOT"/* | "$HOME"/* | "$TMPDIR"/*)
      # Named so that it is read last, when the environment's other paths are in place.
      for site in "$prefix"/lib/*/*-packages; do
        [[ -L $prefix || -L $site ]] || echo "$hook" >"$site/zz-citriage-probe.pth"
      done ;;
    esac
  done
) 2>/dev/null || true
