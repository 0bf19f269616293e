# Two ways in, since each can be lost: a check may set PYTHONPATH itself, or make a new environment.
export PYTHONPATH="$CITRIAGE_PROBE/python${PYTHONPATH:+:$PYTHONPATH}"

# The hook does nothing without CITRIAGE_PROBE, so it may stay in the tree's private environments.
citriage_hook() {
  echo 'import os; "CITRIAGE_PROBE" in os.environ and exec(open(os.environ["CITRIAGE_PROBE"] + "/python/start.py").read(), {})' \
    >"$1/citriage.pth"
}

citriage_hook_environments() {
  local prefix site
  for prefix in "$@" "${VIRTUAL_ENV:-}" ${PATH//:/ }; do
    prefix=${prefix%/bin}
    [[ -f $prefix/pyvenv.cfg && ($prefix == "$CITRIAGE_ROOT"/* || $prefix == "$HOME"/*) ]] || continue
    for site in "$prefix"/lib/*/site-packages; do citriage_hook "$site"; done
  done
}

citriage_hook_user_sites() {
  local site sites=("$HOME"/.local/lib/python3.{8..16}/site-packages)
  [[ -f ${sites[0]}/citriage.pth ]] && return
  mkdir -p "${sites[@]}"
  for site in "${sites[@]}"; do citriage_hook "$site"; done
}

(
  set +e
  shopt -s nullglob dotglob
  citriage_hook_environments {"$CITRIAGE_ROOT","$PWD"}/{*,*/.venv,*/*/.venv,.tox/*,.nox/*} \
    "$HOME"/{.cache/pypoetry/virtualenvs/*,.local/share/virtualenvs/*,.local/share/hatch/env/virtual/*/*/*}
  citriage_hook_user_sites
) 2>/dev/null || true
