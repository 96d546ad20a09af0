import pytest

from dotmem.recall.check import doubtful

CART = "def total(prices):\n    return sum(prices)\n\n\ndef apply_coupon(code):\n    return lookup(code) or 0\n"


def stale(shop):
    with shop.workspace() as workspace:
        return [entry.stale for entry in doubtful(workspace)]


@pytest.fixture(params=["saved", "typed"])
def noted(shop, request):
    shop.write("shop/cart.py", CART)
    shop.commit("Add coupons")
    if request.param == "saved":
        shop.dotmem("remember", "LESSON: `apply_coupon` in shop/cart.py never calls `requests_get`")
    else:
        shop.write(".memory/lessons/x.md", "---\nfiles: shop/cart.py\n---\n`apply_coupon` never calls `requests_get`")
    return shop


def test_unrelated_edits_and_renames_raise_no_flag(noted):
    noted.write("shop/cart.py", CART + "# more\n")
    assert stale(noted) == []
    (noted.root / "shop/cart.py").rename(noted.root / "shop/basket.py")
    assert stale(noted) == []
    noted.commit("Rename")
    noted.git("mv", "shop/basket.py", "shop/trolley.py")
    noted.commit("Rename again")
    assert stale(noted) == []
    noted.write("shop/trolley.py", CART.replace("apply_coupon", "apply_coupon_code"))
    assert stale(noted) == ["apply_coupon is no longer in the project"]


def test_a_file_that_is_gone_is_marked_wherever_it_is_recalled(noted):
    (noted.root / "shop/cart.py").unlink()
    [hit] = noted.json("search", "apply_coupon", "--explain", "--type", "lesson")
    assert hit["signals"]["stale"] < 1
    told = [noted.dotmem(*command).stdout for command in (["check"], ["show", hit["id"]], ["timeline", hit["id"]])]
    for text in (*told, noted.session().start(), noted.session().read("shop/cart.py")):
        assert "[stale: shop/cart.py is gone]" in text


def work_on_branch(shop):
    shop.commit("Ignore memory")
    shop.git("checkout", "-qb", "coupons")
    shop.write("shop/cart.py", CART)
    sha = shop.commit("Add coupons")
    shop.add(
        {"type": "feature", "title": "Coupons", "files": ["shop/cart.py"], "commit": sha[:12], "branch": "coupons"}
    )
    shop.git("checkout", "-q", "main")
    shop.write("other.py", "x = 1\n")
    shop.commit("Meanwhile")


@pytest.mark.parametrize("landing", ["merge", "squash", "rebase"])
def test_work_from_another_branch_is_flagged_until_it_lands(shop, landing):
    work_on_branch(shop)
    assert stale(shop) == ["from branch coupons, which is not in this checkout"]
    if landing == "rebase":
        shop.git("rebase", "-q", "main", "coupons")
        assert stale(shop) == []
        shop.git("checkout", "-q", "main")
    shop.git("merge", "-q", "--no-edit", *["--squash"] * (landing == "squash"), "coupons")
    if landing == "squash":
        shop.commit("Coupons (#1)")
    shop.git("branch", "-D", "coupons")
    assert stale(shop) == []
    shop.write("shop/cart.py", "rewritten = True\n")
    shop.commit("Rewrite")
    assert stale(shop) == []


def test_a_reverted_commit_is_flagged_until_it_is_reapplied(shop):
    work_on_branch(shop)
    shop.git("cherry-pick", "coupons")
    shop.add(
        {"type": "change", "title": "Written meanwhile", "files": ["other.py"], "commit": shop.git("rev-parse", "HEAD")}
    )
    shop.git("revert", "--no-edit", "HEAD")
    [reason] = stale(shop)
    assert "was reverted" in reason
    shop.git("revert", "--no-edit", "HEAD")
    assert stale(shop) == []


def test_a_rename_raises_no_flag_when_the_old_name_is_used_again(shop):
    shop.dotmem("remember", "LESSON: Call `total` only once", "--file", "shop/cart.py")
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    shop.commit("Rename")
    shop.write("shop/cart.py", "other = 1\n")
    shop.commit("Add another")
    assert shop.json("check") == []
    shop.write("shop/basket.py", "pass\n")
    assert shop.json("check") == []  # Its test still calls it.
    shop.git("rm", "-q", *shop.git("grep", "-lw", "total").split())
    assert "total is no longer" in shop.dotmem("check").stdout
