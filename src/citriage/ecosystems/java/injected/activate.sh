for citriage_file in {"$PWD","$CITRIAGE_ROOT"{,/*,/*/*}}/{pom.xml,build.gradle,build.gradle.kts}; do
  [[ -f $citriage_file ]] || continue
  # Maven's own JVM is too short-lived to repay its optimising compiler. Forked tests do not inherit this.
  export MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-} $CITRIAGE_MAVEN_OPTIONS"
  # Gradle skips the tests while their last results are still there.
  find "$CITRIAGE_ROOT" -name node_modules -prune -o -path '*/build/test-results/*/binary' -prune -exec rm -rf {} + || true
  echo 'bash "$CITRIAGE_PROBE/java/collect.sh"' >"$CITRIAGE_PROBE/java.finish"
  break
done
