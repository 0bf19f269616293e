"""Maven's habits."""

from collections.abc import Sequence

from citriage.ecosystems.habits import Fetch, Habit, Habits, Project, Role, spell

MAVEN = r"mvnw?( \S+)*"
GRADLE = r"gradlew?( \S+)*"
SKIPS_TESTS = r"(?=.* -D(skipTests|maven\.test\.skip)(=true)?( |$))"
ROLES = (
    (Role.PUBLISH, rf"{MAVEN} (\S*deploy\S*|release:\S+|\S+:(publish|push)\S*|jib:build|scm:\S+)"),
    (Role.PUBLISH, rf"{GRADLE} \S*(publish|release|deploy|upload|jib)\S*"),
    (Role.PACKAGE, rf"(?!.* (test|verify|package|install)\b){MAVEN} (site|\S+[:-]report\S*)"),
    (Role.UPLOAD, rf"{MAVEN} \S*(sonar|coveralls)\S*"),
    (Role.BUILD, rf"{SKIPS_TESTS}{MAVEN} install"),  # a later run of one module needs the others' jars
    (Role.LINT, rf"{SKIPS_TESTS}{MAVEN} (verify|package)"),
    (Role.TEST, rf"{MAVEN} (test|verify|package|install|integration-test)"),
    (Role.TEST, r"mvnw?( -\S+)*$"),  # the project's default goal
    (Role.INSTALL, rf"{MAVEN} dependency:(go-offline|resolve\S*)"),
    (Role.LINT, r"mvnw?"),
    (Role.REMOTE, r"gradlew?"),  # nothing here fetches what it needs ahead of time
)
# Surefire downloads its provider only once it has a test class, so the rehearsal names every class and no method.
NO_TESTS = "--fail-never '-Dtest=*Test*#noSuchMethod' -Dsurefire.failIfNoSpecifiedTests=false -DskipITs"
CHOOSES_TESTS = ("-Dtest=", "-DskipTests", "-Dmaven.test.skip")
# The plugin is fetched, but leaves no jar of this commit in the local repository for other commits to pick up.
NO_JARS = "-Dmaven.install.skip=true"
# With no test run, a coverage threshold would stop it before the later plugins are fetched.
NO_THRESHOLD = "-Djacoco.haltOnFailure=false"


def habit(project: Project) -> Habit | None:
    return Habit([], {"test": "mvn --batch-mode test"}) if project.has("pom.xml") else None


def fetch(words: Sequence[str], project: Project) -> Fetch | None:
    if words[0] not in ("mvn", "mvnw") or {"-o", "--offline"} & {*words}:
        return None
    program = "./mvnw" if words[0] == "mvnw" else "mvn"
    goals = [word for word in words[1:] if not word.startswith(CHOOSES_TESTS)]
    rehearsal = f"{spell([program, *goals])} {NO_TESTS} {NO_THRESHOLD} {NO_JARS} || true"
    return Fetch(rehearsal, {"MAVEN_ARGS": "--offline"})


HABITS = Habits("Maven", habit, ROLES, fetch)
