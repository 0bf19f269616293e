#!/usr/bin/env bash
shopt -s extglob
source "${0%/*}/../../shims.sh"
citriage_find_real "$@"
all=("$@") before=()
while [[ ${1:-} == [+-]* ]]; do
  [[ $1 == @(-q|--quiet) ]] || before+=("$1")
  shift
done
[[ ${1:-} == @(test|t) && " $* " != *\ --@(no-run|list|help|message-format|format)[\ =]* ]] || exec "$real" "${all[@]}"
shift

# The report is libtest's own listing, so whatever shortens it or mixes the tests' output into it goes.
flags=() harness=()
while (($#)) && [[ $1 != -- ]]; do
  [[ $1 == @(-q|--quiet|--no-fail-fast) ]] || flags+=("$1")
  shift
done
for word in "${@:2}"; do
  [[ $word == @(-q|--quiet|--nocapture|--no-capture|--show-output) ]] || harness+=("$word")
done

if [[ -n ${CITRIAGE_PARTIAL:-} ]]; then
  [[ -n $CITRIAGE_RUST_KINDS ]] || exit 0
  while IFS= read -r filter; do [[ -z $filter ]] || harness+=("$filter"); done <<<"$CITRIAGE_RUST_FILTERS"
  if [[ $CITRIAGE_RUST_KINDS != *doc* && " ${flags[*]} " != *\ --@(lib|doc|all-targets|@(bin|test|example|bench)*)[\ =]* ]]; then
    flags+=(--tests)
  fi
fi
[[ -z ${CITRIAGE_SERIAL:-} ]] || export RUST_TEST_THREADS=1

citriage_new_report cargotest
pwd >"$report"
env -u CITRIAGE_PROBE -u RUST_TEST_NOCAPTURE CARGO_TERM_QUIET=false \
  "$real" "${before[@]}" test --no-fail-fast --message-format=json-render-diagnostics "${flags[@]}" -- "${harness[@]}" 2>&1 |
  tee -a "$report" | grep -av --line-buffered '^{"reason":"'
exit "${PIPESTATUS[0]}"
