from walks.pages import follow


def test_all_four_analyses_give_what_the_page_shows_and_reach_the_release(tmp_path):
    assert follow("researcher", tmp_path) == []

    released = [path.as_posix() for path in tmp_path.glob("heart/results/heart/release/**/*.csv")]
    for analysis in ("compare", "points", "update", "triage"):
        assert any(f"/tables/{analysis}" in path for path in released)
