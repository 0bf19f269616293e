"""Rust, Go and Java."""

from bench.repair.project import Project
from bench.repair.scenario import Expect, scenario
from bench.repair.sources import from_debian

LIBRARY = "src/lib.rs"
WRONG_HAMMING = LIBRARY, "if x != y { count += 1 }", "if x != y { count = 1 }"
WRONG_ORDINAL = "ordinals.go", "x%100 != 12", "x%10 != 12"

MONEY, MONEY_TEST = "src/main/java/shop/Money.java", "src/test/java/shop/MoneyTest.java"
SHOP = {
    "pom.xml": """
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>example</groupId><artifactId>shop</artifactId><version>1</version>
          <properties><maven.compiler.release>17</maven.compiler.release></properties>
          <dependencies><dependency>
            <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
            <version>5.10.2</version><scope>test</scope>
          </dependency></dependencies>
          <build><plugins>
            <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
            <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
            <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin>
          </plugins></build>
        </project>
    """,
    MONEY: """
        package shop;

        public class Money {
            public static long share(long cents, int people) {
                return Math.round((double) cents / people);
            }
        }
    """,
    MONEY_TEST: """
        package shop;

        import static org.junit.jupiter.api.Assertions.assertEquals;

        import org.junit.jupiter.api.Test;

        class MoneyTest {
            @Test
            void splitsEvenly() {
                assertEquals(50, Money.share(100, 2));
            }

            @Test
            void roundsToTheNearestCent() {
                assertEquals(67, Money.share(200, 3));
            }
        }
    """,
}


def strsim(shop):
    source = from_debian(shop, "librust-strsim-dev", "usr/share/cargo/registry/*")
    steps = [{"uses": "dtolnay/rust-toolchain@stable"}, "cargo test --lib --tests"]
    return Project(source, steps, {}, busy=[LIBRARY]).lock("cargo generate-lockfile --offline")


def humanize(shop):
    source = from_debian(shop, "golang-github-dustin-go-humanize-dev", "usr/share/gocode/src/*/*/*")
    files = {"go.mod": "module github.com/dustin/go-humanize\n\ngo 1.21\n"}
    return Project(
        source,
        [{"uses": "actions/setup-go@v5"}, "go test ./..."],
        files,
        busy=["ordinals.go", "comma.go", "ftoa.go"],
    )


def maven_shop(shop):
    java = {"uses": "actions/setup-java@v4", "with": {"distribution": "temurin", "java-version": "17"}}
    project = Project(shop.folder / "shop", [java, "mvn --batch-mode --offline test"], SHOP, busy=[MONEY])
    return project.lock(
        "(mvn --offline test || mvn test) && rm -r target"
    )  # fills the local repository if need be


@scenario("rust", "cargo", "apt-get")
def culprit_also_adds_an_inline_test(shop):
    project = strsim(shop)
    project.work(4)
    test = '    #[test]\n    fn hamming_of_one_letter() {\n        assert_eq!(Ok(1), hamming("a", "b"));\n    }\n\n'
    project.replace(LIBRARY, "    #[test]\n    fn hamming_empty", f"{test}    #[test]\n    fn hamming_empty")
    culprit = project.replace(*WRONG_HAMMING).commit("Cover short words")
    project.work(4)
    return project.case(Expect("bug", culprit=culprit), keeps={LIBRARY: "hamming_of_one_letter"})


@scenario("rust", "cargo", "apt-get")
def compile_error(shop):
    project = strsim(shop)
    return project.case(Expect("bug", culprit=project.bug(LIBRARY, "let mut count = 0;", "let count = 0;")))


@scenario("rust", "cargo", "apt-get")
def flake_by_hash_order(shop):
    project = strsim(shop)
    test = """
        #[test]
        fn the_first_word_is_nearest() {
            let words = std::collections::HashSet::from(["cat", "dog"]);
            assert_eq!(0, strsim::levenshtein(words.iter().next().unwrap(), "cat"));
        }
    """
    project.commit("Test a set of words", {"tests/sets.rs": test})
    return project.flaky_case()


@scenario("go", "go", "apt-get")
def regression(shop):
    project = humanize(shop)
    return project.case(Expect("bug", culprit=project.bug(*WRONG_ORDINAL)))


@scenario("go", "go", "apt-get")
def compile_error_hiding_a_regression(shop):
    project = humanize(shop)
    hidden = project.bug(*WRONG_ORDINAL)
    hiding = project.bug("comma.go", "strconv.Itoa(int(v))", "strconv.Itoa(v)")
    return project.case(Expect("bug", culprit=hiding), Expect("bug", culprit=hidden))


@scenario("go", "go", "apt-get")
def flake_by_select(shop):
    project = humanize(shop)
    test = """
        package humanize

        import "testing"

        func TestFirstReady(t *testing.T) {
        \tfirst, second := make(chan string, 1), make(chan string, 1)
        \tfirst <- Ordinal(1)
        \tsecond <- Ordinal(2)
        \tselect {
        \tcase <-first:
        \tcase got := <-second:
        \t\tt.Errorf("got %s, want 1st", got)
        \t}
        }
    """
    project.commit("Test two channels", {"channels_test.go": test})
    project.commands[-1] += " -count=1"
    return project.flaky_case()


@scenario("java", "mvn")
def maven_regression(shop):
    project = maven_shop(shop)
    return project.case(
        Expect("bug", culprit=project.bug(MONEY, "Math.round((double) cents / people)", "cents / people"))
    )


@scenario("java", "mvn")
def maven_flake(shop):
    project = maven_shop(shop)
    project.replace(
        MONEY_TEST, "share(100, 2)", "share(100 + new java.util.Random().nextInt(5) / 3, 2)"
    ).commit("Vary the sum")
    return project.flaky_case()
