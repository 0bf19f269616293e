#!/usr/bin/env bash
source "${0%/*}/../../shims.sh"
citriage_find_real "$@"
[[ ${1:-} == test ]] || exec "$real" "$@"
shift

arguments=() outfile=
while (($#)); do
  case $1 in
  --bail | --bail=* | --reporter=junit) ;;
  --reporter-outfile=*) outfile=${1#*=} ;;
  --reporter-outfile) shift && outfile=$1 ;;
  --coverage*) [[ -n ${CITRIAGE_PARTIAL:-} ]] || arguments+=("$1") ;;
  *) arguments+=("$1") ;;
  esac
  shift
done

if [[ -n ${CITRIAGE_PARTIAL:-} ]]; then
  files=()
  while IFS= read -r file; do
    [[ $CITRIAGE_ROOT/$file == "$PWD"/* && -f $CITRIAGE_ROOT/$file ]] && files+=("$CITRIAGE_ROOT/$file")
  done <<<"$CITRIAGE_JS_FILES"
  ((${#files[@]})) || exit 0
  [[ -z $CITRIAGE_JS_TITLES || " ${arguments[*]} " =~ \ (-t|--test-name-pattern) ]] || arguments+=(-t "$CITRIAGE_JS_TITLES")
  arguments+=(--pass-with-no-tests "${files[@]}")
fi

citriage_new_report bun
printf '%s\n' "$PWD" >"$report"
env -u CITRIAGE_PROBE "$real" test --reporter=junit --reporter-outfile="$report.xml" "${arguments[@]}"
status=$?
cat "$report.xml" >>"$report" 2>/dev/null
[[ -z $outfile ]] || cp "$report.xml" "$outfile"
exit "$status"
