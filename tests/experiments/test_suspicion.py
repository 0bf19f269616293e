from citriage.experiments.lineage import line_to
from citriage.experiments.suspicion import Clues
from citriage.workspace.repository import Repository
from support.prices import SOURCE, TEST_FILE, Shop

ERROR = 'File "src/checkout.py", line 3, in pay\n    assert discount(200, 10) == 180'


def test_commits_are_suspected_by_how_near_they_come_to_the_failure(tmp_path):
    shop = Shop(tmp_path / "shop")
    green = shop.head
    nearest_first = [
        shop.break_discount().commit("In the function"),
        shop.commit("In the traceback", {"src/checkout.py": "pay = 1\n"}),
        shop.replace(SOURCE, "sum(prices)", "sum(prices, 0)").commit("In the file under test"),
        shop.work(),
        shop.commit("Another test", {"tests/test_other.py": "x = 1\n"}),
        shop.commit("Words", {"README.md": "Words\n"}),
    ]
    line = line_to(Repository.open(shop.path), shop.head, green)
    odds = Clues(ERROR, [f"{TEST_FILE}::test_sale"]).suspicion(line)[1:]
    assert [commit.id for commit in line] == [green, *nearest_first]
    assert odds == sorted(set(odds), reverse=True)
