# What the stand-ins in the ecosystems' bin/ folders share. Each lies first on PATH.

# Sets `real` to the program that the calling stand-in hides. Outside a probed check, becomes that program.
citriage_find_real() {
  local folder folders
  IFS=: read -ra folders <<<"$PATH"
  for folder in "${folders[@]}"; do
    real=$folder/${0##*/}
    if [[ $folder != "${0%/*/*/*}"/* && -f $real && -x $real ]]; then
      [[ -n ${CITRIAGE_PROBE:-} ]] && return
      exec "$real" "$@"
    fi
  done
  echo "${0##*/}: command not found" >&2
  exit 127
}

# Sets `report` to a new file whose name sorts by time.
citriage_new_report() { # SUFFIX
  local now=${EPOCHREALTIME:-$(date +%s).000000}
  report="$CITRIAGE_PROBE/${now//[.,]/}000-$$.$1"
}
