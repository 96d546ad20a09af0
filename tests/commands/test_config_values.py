import pytest


@pytest.mark.parametrize("words", [("model", "a", "b"), ("base_url", "a", "b"), ("mcp_projects", "nowhere")])
def test_a_value_that_cannot_be_meant_is_refused(shop, words):
    assert f"`{words[-1 if words[0] == 'mcp_projects' else 0]}`" in shop.dotmem("config", *words, code=None).stderr
    assert not shop.json("config")[words[0]]


def test_a_relative_folder_is_refused_where_it_has_no_one_meaning(shop):
    assert "not a full path" in shop.dotmem("config", env={"DOTMEM_MCP_PROJECTS": "../blog"}, code=None).stderr
