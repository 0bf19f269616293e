#!/usr/bin/env bash
# Copies the reports that were written since the check began, each under a line that says where it lay.
# The time of the last change of status is one that no checkout or archive can set.
cd "$CITRIAGE_ROOT" || exit
count=0
while IFS= read -r file; do
  printf -v name 'z%06d.junit' $((count++))
  { echo "${file#./}" && cat "$file"; } >"$CITRIAGE_PROBE/$name"
done < <(
  find . \( -name node_modules -o -name .git -o -name src -o -name '*classes' \) -prune -o -type f -name 'TEST-*.xml' \
    \( -path '*/surefire-reports/*' -o -path '*/failsafe-reports/*' -o -path '*/test-results/*' \) \
    -cnewer "$CITRIAGE_PROBE/java.finish" -print | LC_ALL=C sort
)
