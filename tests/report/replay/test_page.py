"""The replay page, in a real browser."""

import json
import re

import pytest

import sim
from sim.report.forms import spoken
from sim.report.replay.stepper import Replay
from tests.browser import browser, in_firefox, open_page  # noqa: F401
from tests.report.replay.games import AWKWARD, game_of, of_two_decks, reviewed_game

# ruff: noqa: F811

READ = """() => {
    const all = (root, selector) => [...root.querySelectorAll(selector)];
    const cards = (root) => all(root, "[data-card]").map((card) => card.dataset.card);
    const text = (id) => document.getElementById(id).textContent;
    return {
        move: Number(text("counter").split(" ")[1]),
        caption: text("caption"),
        stock: Number(text("stock-size")),
        pile: cards(document.getElementById("pile")),
        owners: all(document, ".meld > small").map((node) => node.textContent),
        grouped: all(document, ".hand").map((hand) => all(hand, ".set").map(cards)),
        melds: all(document, ".meld").map(cards),
        hands: all(document, ".hand").map(cards),
        backs: all(document, ".hand").map((hand) => all(hand, ".back").length),
        held: all(document, ".held").map((node) => node.textContent),
        scores: all(document, ".score").map((node) => Number(node.textContent)),
    };
}"""
# One call for a whole game: a call for each move would take most of the test's time.
STEP_THROUGH = f"""(n) => Array.from({{length: n}}, () => {{
    const shown = ({READ})();
    document.getElementById("next").click();
    return shown;
}})"""


@pytest.fixture
def show(open_page, tmp_path):
    return lambda replay, **window: open_page(replay.save(tmp_path / "game.html"), **window)


def plain(cards):
    return {card.partition("=")[0] for card in cards}


@pytest.mark.parametrize("kind", ["rummy", "jokers", "turn_over", "six", "knock"])
def test_stepping_to_the_end_shows_what_the_move_table_says(show, kind):
    run, game = game_of(kind)
    replay = run.replay(game)
    page = show(replay)
    moves = replay.moves.query("action != 'deal'")
    assert not page.is_visible("#result")
    screens = page.evaluate(STEP_THROUGH, len(moves))
    for screen, row in zip(screens, moves.itertuples(), strict=True):
        cards = row.cards.split() if isinstance(row.cards, str) else []
        assert screen["move"] == row.Index
        assert screen["caption"].startswith(row.strategy) and spoken(" ".join(cards)) in screen["caption"]
        assert len(screen["hands"][row.seat]) == row.held
        if run.rules.game == "gin":
            assert screen["held"][row.seat].endswith(f"deadwood {sim.deadwood(screen['hands'][row.seat])}")
            if not screen["melds"]:
                hand, melds = sim.CardSet(screen["hands"][row.seat]), screen["grouped"][row.seat]
                assert hand.difference(*melds).points == sim.deadwood(hand)
        else:
            assert f", {row.held_points} point" in screen["held"][row.seat]
        if row.action.startswith("draw"):
            assert cards[0] in screen["hands"][row.seat]
        elif row.action in ("meld", "lay_off"):
            assert set(cards) <= set(screen["melds"][row.meld])
            assert row.action == "lay_off" or screen["owners"][row.meld].endswith(f"by {row.strategy}")
        else:
            assert screen["pile"][-1:] == cards
        face_up = plain(
            card for place in (screen["pile"], *screen["melds"], *screen["hands"]) for card in place
        )
        assert len(face_up) + screen["stock"] == 52 + run.rules.jokers
    assert screens[-1]["scores"] == run.read("players", game).points.tolist()
    said = page.inner_text("#result").splitlines()
    assert said[1:] + said[:1] == [" ".join(line.split()) for line in str(replay).splitlines()[-len(said) :]]


def test_with_two_decks_only_the_copies_that_moved_are_marked_and_500_shows_the_points_put_down(show):
    run = of_two_decks("500")
    moves, page = run.moves.query("action != 'deal'"), show(run.replay(0))
    marked = page.evaluate(
        """(n) => Array.from({length: n}, () => {
            const count = document.querySelectorAll(".moved").length;
            document.getElementById("next").click();
            return count;
        })""",
        len(moves),
    )
    assert marked == [len(cards.split()) for cards in moves.cards]
    for held, seat in zip(page.evaluate(READ)["held"], run.players.itertuples(), strict=True):
        assert held.endswith(f"; {seat.points + seat.hand_points} put down") == (
            seat.points != -seat.hand_points
        )


def test_buttons_keys_and_slider_reach_every_part_of_a_thousand_turns(show):
    run, game = game_of("endless")
    replay = run.replay(game)
    page = show(replay)
    last = len(replay.moves) - 1
    steps = [
        (page.keyboard.press, "ArrowLeft", 20),
        (page.keyboard.press, "ArrowRight", 21),
        (page.click, "#next", 22),
        (page.keyboard.press, "ArrowLeft", 21),
        (page.click, "#last", last),
        (page.keyboard.press, "ArrowRight", last),
        (page.click, "#back", last - 1),
        (page.keyboard.press, "Home", 20),
        (page.locator("#slider").fill, "1480", 1500),
        (page.keyboard.press, "ArrowRight", 1501),
        (page.click, "#log li:nth-child(1480) button", 1499),
        (page.keyboard.press, "ArrowDown", 1500),
        (page.keyboard.press, "End", last),
        (page.click, "#first", 20),
    ]
    for act, argument, move in steps:
        act(argument)
        turn = replay.moves.turn[move]
        assert (
            page.inner_text("#counter") == f"Move {move} of {last} · {f'turn {turn}' if turn else 'the deal'}"
        )
        assert page.url.endswith(f"#move={move}")
    icons = page.locator("#play path")
    assert [icon.is_visible() for icon in icons.all()] == [True, False]
    page.get_by_role("button", name="Play", exact=True).click()
    assert [icon.is_visible() for icon in icons.all()] == [False, True]
    page.wait_for_function("() => document.getElementById('slider').valueAsNumber > 0")
    page.get_by_role("button", name="Pause").click()
    assert len(replay.html) < 200_000


def test_one_seats_view_shows_only_what_that_seat_knows(show):
    run, game = game_of("plain")
    replay = run.replay(game)
    page = show(replay)
    page.get_by_role("button", name="Seat 1").click()
    moves = replay.moves.query("action != 'deal'")
    screens = page.evaluate(STEP_THROUGH, len(moves))
    for screen, row in zip(screens[:-1], moves.iloc[:-1].itertuples(), strict=True):
        after = replay.view(row.Index + 1)
        assert sim.CardSet(screen["hands"][0]) == after.known[0]
        assert screen["backs"] == [after.hand_sizes[0] - len(after.known[0]), 0]
        assert "point" not in screen["held"][0]
        if row.action == "draw_stock":
            assert (spoken(row.cards) in screen["caption"]) == (row.seat == 1)
    assert any(screen["hands"][0] for screen in screens[:-1])
    assert screens[-1]["backs"] == [0, 0]
    assert page.inner_text("#log").count("draws a card") == len(
        moves.query("action == 'draw_stock' and seat == 0")
    )
    page.click("#first")
    for button, backs in [("All hands", [0, 0]), ("Seat 0", [0, 10])]:
        page.get_by_role("button", name=button).click()
        assert page.evaluate(READ)["backs"] == backs


@pytest.mark.parametrize("game", ["basic", "gin", "500", "indian"])
def test_a_page_saved_with_a_seat_holds_no_card_that_it_did_not_see(show, game):
    run = game_of("wall")[0] if game == "gin" else of_two_decks(game)
    replay = Replay(run, 0, seat=1)
    moves = replay.moves.dropna(subset="cards")
    seen = moves[(moves.seat == 1) | ~moves.action.isin(["deal", "draw_stock"])].cards.astype(str)
    data = json.loads(re.search(r'id="game">(.*)</script>', replay.html)[1])
    assert plain(data["faces"]) == plain(" ".join(seen).split()) < plain(" ".join(moves.cards).split())
    for _, seat, _, action, public_action, *_, hands in data["frames"]:
        assert seat == 1 or action == public_action
        assert all(cards == known for cards, known, *_ in hands[:1] + hands[2:])
    page = show(replay)
    assert f"Only what {run.players.strategy[1]} saw" in page.inner_text("#seating")
    for asked, move in [("#move=50", 50), ("#move=51&seat=0", 51), ("#move=999&seat=all", moves.index[-1])]:
        page.goto(page.url.partition("#")[0] + asked)
        page.wait_for_function(
            f"() => document.getElementById('counter').textContent.startsWith('Move {move} ')"
        )
        view, screen = replay._steps.after[move].view(1), page.evaluate(READ)
        shown = [view.hand if seat == 1 else known for seat, known in enumerate(view.known)]
        assert list(map(sim.CardSet, screen["hands"])) == shown


def test_a_match_game_shows_the_running_scores(show):
    run = sim.play_matches(
        ["greedy", "high-card", "random"], 2, match_games=3, seed=1, n_jobs=1, compile=False
    )
    page = show(run.replay(5))
    seats = run.read("players", 5).strategy
    for key, games in [("Home", [3, 4]), ("End", [3, 4, 5])]:
        page.keyboard.press(key)
        totals = run.read("players", games).groupby("strategy", observed=True).points.sum()
        assert page.evaluate(READ)["scores"] == [totals[label] for label in seats]


@pytest.mark.parametrize("kind", ["six", "blocked"])
def test_labels_show_as_typed_and_nothing_overflows_a_narrow_window(show, kind):
    run, game = game_of(kind)
    page = show(run.replay(game), width=340)
    labels = page.locator(".label").all_text_contents()
    assert sorted(labels) == sorted(AWKWARD if kind == "six" else run.labels)
    for key in ("Home", "End"):
        page.keyboard.press(key)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 340
        assert page.evaluate(
            """() => [...document.querySelectorAll(".who *, #status *")].every(
                (node) => node.scrollWidth <= node.parentNode.getBoundingClientRect().width + 1)"""
        )


def test_on_a_phone_the_buttons_can_be_tapped_and_a_long_pile_says_how_much_is_folded(show):
    run, game = game_of("wall")
    page = show(run.replay(game).at(len(run.game_moves(game)) - 1), width=360)
    boxes = page.locator("button").evaluate_all("all => all.map((one) => one.getBoundingClientRect())")
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44
    size, shown = int(page.inner_text("#pile-size")), page.locator("#pile .card:visible")
    assert page.inner_text("#older") == f"+{size - shown.count()} older"
    assert shown.last.get_attribute("data-card") == page.evaluate(READ)["pile"][-1]
    page.click("#older")
    assert shown.count() == size


def test_the_address_keeps_the_move_and_the_seat(show):
    run, game = game_of("plain")
    page = show(run.replay(game).at(30))
    assert page.evaluate(READ)["move"] == 30
    page.click("#next")
    page.get_by_role("button", name="Seat 1").click()
    assert page.url.endswith("#move=31&seat=1")
    before = page.evaluate(READ)
    page.reload()
    assert page.evaluate(READ) == before and before["backs"][0] > 0
    for asked, given in [("#move=25", "#move=25"), ("#move=x&seat=7", "#move=30"), ("#move=0", "#move=20")]:
        page.goto(page.url.partition("#")[0] + asked)
        page.wait_for_function(f"() => location.hash === '{given}'")
        assert page.evaluate(READ)["backs"] == [0, 0]


@pytest.mark.parametrize("width", [360, 1100])
def test_the_controls_stay_still_and_in_view_and_the_list_follows(show, width):
    run, game = game_of("six")
    replay = run.replay(game)
    page = show(replay, width=width, height=640)
    n_moves = len(replay.moves.query("action != 'deal'"))
    assert page.locator("#log li").count() == n_moves
    places = page.evaluate(
        """(n) => Array.from({length: n}, () => {
            const box = (node) => node.getBoundingClientRect();
            const [line, log] = ["[aria-current]", "#log"].map((one) => box(document.querySelector(one)));
            const boxes = [...document.querySelectorAll("nav")].map(box);
            document.getElementById("next").click();
            const follows = line.top >= log.top - 1 && line.bottom <= log.bottom + 1;
            return [follows, boxes.map((one) => [one.left, one.bottom])];
        })""",
        n_moves,
    )
    assert all(place == [True, places[0][1]] for place in places)
    page.locator("#log [tabindex='0']").focus()
    page.keyboard.press("ArrowUp")
    assert page.evaluate("() => document.activeElement.textContent").startswith(str(len(replay.moves) - 2))
    assert page.locator("#next").bounding_box()["y"] >= 0


def test_a_reviewed_page_marks_each_mistake_but_not_those_of_hidden_seats(show):
    replay = reviewed_game()
    mistakes = replay.costs.query("loss_low > 0 and loss >= 0.0005")
    worst = mistakes.loc[mistakes.loss.idxmax()]
    page = show(replay.at(int(worst.move)))
    assert page.locator("#graph polyline").count() == 2
    assert page.locator("#graph circle").count() == page.locator("#log .loss").count() == len(mistakes)
    verdict = page.inner_text("#verdict")
    assert f"cost {100 * worst.loss:.1f} percentage points" in verdict and spoken(worst.better) in verdict
    assert f"{100 * worst.match_win_rate:.0f}%" in page.inner_text("#legend")
    page.get_by_role("button", name=f"Seat {1 - worst.seat}").click()
    assert page.inner_text("#verdict") == "" and page.locator("#graph polyline").count() == 1
    page.click("#graph", position={"x": 5, "y": 50})
    assert page.inner_text("#counter").endswith("the deal")


def test_two_replays_share_a_page_and_each_fits_its_frame(open_page, tmp_path):
    replays = [run.replay(game) for run, game in map(game_of, ["plain", "six"])]
    host = tmp_path / "notebook.html"
    host.write_text("<meta charset=utf-8>" + "".join(r._repr_html_() for r in replays), encoding="utf-8")
    page = open_page(host)
    two, six = page.main_frame.child_frames
    two.click("#next")
    page.keyboard.press("ArrowRight")
    assert (two.evaluate(READ)["move"], six.evaluate(READ)["move"]) == (22, 36)
    six.click("#last")
    for frame in (two, six):
        frame.wait_for_function("() => document.documentElement.scrollHeight <= window.innerHeight")
    assert page.evaluate("() => document.styleSheets.length") == 0
    assert page.url == host.as_uri()


def test_in_a_sandboxed_frame_it_opens_at_its_move_and_leaves_the_notebook_still(open_page, tmp_path):
    """Some notebooks forbid a frame to see its host, so it cannot resize itself."""
    frame = reviewed_game().at(30)._repr_html_().replace("<iframe", '<iframe sandbox="allow-scripts"', 1)
    host = tmp_path / "notebook.html"
    host.write_text(f'<meta charset=utf-8><div style="height:2000px"></div>{frame}', encoding="utf-8")
    page = open_page(host, width=700)
    (inner,) = page.main_frame.child_frames
    inner.wait_for_selector("#graph polyline", state="attached")
    assert inner.evaluate(READ)["move"] == 30 and page.evaluate("() => scrollY") == 0
    inner.evaluate("() => { document.getElementById('last').click(); scrollTo(0, 9999); }")
    assert inner.evaluate("() => document.getElementById('next').getBoundingClientRect().top") >= 0
    assert inner.is_visible("#result")


def test_one_seats_view_shows_its_beliefs(show):
    replay = sim.simulate(["greedy"] * 3, 1, seed=1, n_jobs=1).replay(0)
    move = replay.moves.query("seat == 0 and action == 'discard'").index[2]
    page = show(replay.with_beliefs("greedy").at(move - 1))
    table = sim.beliefs(replay.view(move), opponents="greedy").table
    for seat in (1, 2):
        assert page.locator(f"#seat-{seat} .unseen").all_inner_texts() == [
            f"{100 * p:.0f}" for p in table[seat]
        ]
    page.click("[data-viewer=all]")
    assert page.locator(".unseen").count() == 0


def test_firefox_shows_what_chromium_does(show, in_firefox, tmp_path):
    replays = {
        "reviewed": reviewed_game(),
        "seat": Replay(of_two_decks("indian"), 0, seat=1),
    }
    pages = {name: replay.save(tmp_path / f"{name}.html") for name, replay in replays.items()}
    script = f"({STEP_THROUGH})(100)"
    for replay, screens in zip(replays.values(), in_firefox(pages.values(), script), strict=True):
        assert screens[-1]["move"] == len(replay.moves) - 1
        assert screens == show(replay).evaluate(script)
