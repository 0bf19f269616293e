#!/usr/bin/env bash
shopt -s extglob
source "${0%/*}/../../shims.sh"
citriage_find_real "$@"
[[ ${1:-} == test && " $* " != *\ -@(c|list|h|n)[\ =]* ]] || exec "$real" "$@"
shift

takes_value='^--?(C|p|o|tags|run|skip|count|timeout|parallel|cpu|shuffle|exec|vet|mod|modfile|overlay|pgo|bench|benchtime|fuzz|fuzztime|covermode|coverpkg|outputdir|trace|toolexec|[a-z]+profile|[a-z]+flags)$'
flags=() packages=() rest=() verbose=0 json=0 count=-count=1
while (($#)); do
  word=$1
  shift
  if [[ $word =~ $takes_value ]]; then word+="=$1" && shift; fi
  case ${word/#--/-} in
  -args) rest=("$word" "$@") && break ;;
  -failfast) ;;
  -json) json=1 ;;
  -v) verbose=1 ;;
  -count=*) count=$word ;;
  -C=*) cd "${word#*=}" || exit ;;
  -*=* | -race | -short | -cover | -benchmem | -trimpath) flags+=("$word") ;;
  # After the packages, an unknown flag is the test's own, and may have a value.
  -*) if ((${#packages[@]})) && [[ ${1:--} != -* && $1 != .* ]]; then flags+=("$word" "$1") && shift; else flags+=("$word"); fi ;;
  *) packages+=("$word") ;;
  esac
done

if [[ -n ${CITRIAGE_PARTIAL:-} ]]; then
  [[ -n $CITRIAGE_GO_PACKAGES ]] || exit 0
  tags=$(printf '%s\n' "${flags[@]}" | grep -E '^--?tags=')
  listed=$("$real" list -e ${tags:+"$tags"} "${packages[@]}") || exit
  packages=($(grep -Fx "$CITRIAGE_GO_PACKAGES" <<<"$listed"))
  ((${#packages[@]})) || exit 0
  [[ -z $CITRIAGE_GO_RUN ]] || flags+=("-run=$CITRIAGE_GO_RUN")
fi
[[ -z ${CITRIAGE_SERIAL:-} ]] || flags+=(-p=1 -parallel=1 -shuffle=off)

citriage_new_report gotest
{ pwd && "$real" list -m -f '{{.Path}} {{.Dir}}' 2>/dev/null; } >"$report"
render() { if ((json)); then cat; else "${0%/*}/../render.sh" "$verbose"; fi; }
# The count turns Go's cache of results off.
env -u CITRIAGE_PROBE "$real" test -json "$count" "${packages[@]}" "${flags[@]}" "${rest[@]}" | tee -a "$report" | render
exit "${PIPESTATUS[0]}"
