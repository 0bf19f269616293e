# Compiled fixers are found through PATH, or by their path in an environment. Both get a stand-in.

citriage_write_stand_in() { # FILE PROGRAM REAL
  printf '#!/usr/bin/env bash\nexec bash %q %q %q "$@"\n' "$CITRIAGE_PROBE/native.sh" "$2" "$3" >"$1"
  chmod +x "$1"
}

citriage_private_programs() { # NAME...
  local name tests=()
  for name; do tests+=(-o -path "*/bin/$name"); done
  find "$CITRIAGE_ROOT" "$HOME" \( -name site-packages -o -name node_modules -o -name .git -o -name toolchains \) \
    -prune -o -type f \( "${tests[@]:1}" \) -print0 2>/dev/null || true
}

citriage_stand_in() { # NAME...
  local name file real
  mkdir -p "$CITRIAGE_PROBE/fixers"
  while IFS= read -rd '' file; do
    # Under its own name, since some programs act on the name that they are called by.
    real="${file%/*}/.citriage/${file##*/}"
    { mkdir -p "${real%/*}" && mv "$file" "$real"; } 2>/dev/null || continue
    citriage_write_stand_in "$file" "${file##*/}" "$real"
    printf 'mv -f %q %q\n' "$real" "$file" >>"$CITRIAGE_PROBE/put-back.finish"
  done < <(citriage_private_programs "$@")
  for name; do
    if real=$(command -v "$name"); then citriage_write_stand_in "$CITRIAGE_PROBE/fixers/$name" "$name" "$real"; fi
  done
  PATH="$CITRIAGE_PROBE/fixers:$PATH"
}
