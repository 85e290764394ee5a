"""What a user does and sees, in Chromium. Each page is also checked for requests to elsewhere."""

import re
import socket

import numpy as np
import pytest

import navcore
from navcore_bridge import Client
from tests.bridge.servers import serving
from tests.bridge.viewer.pages import browsing
from tests.gatehouse import OVER, UNDER
from tests.village import box, mesh_of


def is_land(red, green, blue):
    return green > blue + 25


def is_sky(red, green, blue):
    return (blue > green + 5) & (green > red + 5) & (red > 120)


def is_dark(red, green, blue):
    return red + green + blue < 260


def is_pale(red, green, blue):
    return (red > 180) & (red > blue + 20)


def is_blue(red, green, blue):
    return blue > red + 110


def is_orange(red, green, blue):
    return (red > blue + 110) & (green > blue + 40) & (red > green + 40)


def is_red(red, green, blue):
    return (red > green + 70) & (abs(green - blue) < 40)


def is_pink(red, green, blue):
    return (red > 200) & (green < 90) & (blue > 70)


def test_clicks_on_terrain_give_a_route_and_sight(browser, ridge_path):
    start, goal = (100, 60, 100), (280, 60, 100)
    with browsing(browser, ridge_path) as page:
        page.shows((90, 200, 100), is_land)
        page.shows((25, 205, 100), is_sky, where=np.all)
        page.click((25, 205, 100))
        page.reads("There is no ground for adult there.")
        page.click(start)
        page.reads("Click again")
        page.click(goal)
        page.reads("climbing 12 m")
        length = re.search(r"(\d+) m in", page.text)[1]
        assert int(length) == pytest.approx(
            navcore.load(ridge_path).route(start, goal).length, 0.03
        )
        page.shows((200, 60, 112), is_pink, pixels=1)
        page.choose("Overlay", "Sight from the start")
        page.shows((280, 150, 100), is_dark)
        page.shows((100, 150, 100), is_pale, where=np.all)


def test_a_recording_is_played_scrubbed_and_seen_through_an_agents_eyes(browser, run_folder):
    with browsing(browser, run_folder) as page:
        page.press("Pause")
        page.enter("Seconds", 42)
        page.reads("0:00:42 of 0:01:20")
        for text in "<b>Raid</b> {1+1}", "<i>walkers: 1", "guards: 1", "0:00:25 agent 0: sighted":
            assert text in page.text
        page.shows((62, 50, 101), is_blue, pixels=1)
        page.shows((66, 50, 101), is_orange)
        page.shows((30, 50, 100), is_blue)  # its track
        page.shows((40, 30, 100), is_red)

        page.tick("First person")
        page.until(lambda: np.allclose(page.camera.position, (62, 50, 101.6), atol=0.01))
        page.shows((66, 50, 101), is_orange)
        page.shows((66, 50, 103), is_sky, where=np.all)
        page.shows((66, 51, 100), is_land, where=np.all)

        page.enter("Seconds", 79)
        page.reads("guards: 0")
        page.press("Play")
        page.reads("0:01:20 of 0:01:20")


def test_a_live_world_is_followed_on_a_level(browser, gatehouse_path):
    with serving(navcore.load(gatehouse_path)) as address, Client(address) as client:
        world = client.world()
        with browsing(browser, address, world=world.watch_token) as page:
            world.set_goals(world.spawn((-6, 0, 0)), UNDER)
            world.add_obstacle(navcore.Circle((-2, 2.5, 0), 0.8))
            (position,) = world.step(1).positions
            page.reads("Step 1")
            page.shows(position + (0, 0, 1), is_blue, pixels=1)
            page.shows((-2, 1.7, 0), is_red)
            page.click(OVER)
            page.reads("Click again")
            page.enter("Cut above", 2)
            page.shows((1, 0, 0), is_blue, pixels=1)  # the route, which the deck hid
            page.click(UNDER)
            page.reads(" m in ")
            length = re.search(r"(\d+) m in", page.text)[1]
            assert int(length) == pytest.approx(client.route(OVER, UNDER).length, abs=1)
            world.close()
            page.reads("No longer watching")


def test_a_live_worlds_structures_come_and_go(browser, ridge_path):
    with (
        serving(navcore.load(ridge_path)) as address,
        Client(address) as client,
        browsing(browser, address, world=client.world().watch_token) as page,
    ):
        page.shows((100, 100, 100), is_land)
        hall = client.add_structure(mesh_of(box((70, 70, 99), (130, 130, 106))))
        page.reads("Cut above")
        page.shows((100, 100, 106), is_land, where=lambda land: not land.any())
        page.click((80, 100, 106)), page.click((120, 100, 106))
        page.reads("40 m in ")
        client.remove_structure(hall)
        page.shows((100, 80, 100), is_land, where=np.all)


@pytest.mark.slow
def test_agents_are_chosen_and_events_and_costs_are_shown(browser, run_folder):
    with browsing(browser, run_folder) as page:
        page.press("Pause")
        page.enter("Seconds", 57)
        page.reads("agent 1: gave up")
        page.choose("Mark events", "gave_up")
        page.shows((90, 35, 101), is_dark)
        page.tab.keyboard.down("Shift")
        page.click((66, 50, 101))
        page.tab.keyboard.up("Shift")
        page.reads("Agent 1 (guards): idle")
        before = page.camera.position
        page.press("Whole map")
        page.until(lambda: np.linalg.norm(page.camera.position - before) > 100)
        page.choose("Overlay", "Sight of the agent")
        page.reads("Where eyes 2.0 m up")
        page.shows((280, 150, 100), is_dark)
        page.choose("Overlay", "Cost from the start")
        page.reads("This needs a start.")
        page.click((290, 150, 100))
        page.reads("Cost for adult, in s")
        page.shows((280, 140, 100), is_pale)
        page.enter("Agent", 10**30)
        page.reads("is not in the world")


@pytest.mark.slow
def test_the_page_cannot_reach_another_server_and_trying_is_noticed(browser, ridge_path):
    with socket.create_server(("127.0.0.1", 0)) as other, browsing(browser, ridge_path) as page:
        url = f"http://127.0.0.1:{other.getsockname()[1]}/"
        assert page.tab.evaluate("url => fetch(url).catch(() => 'refused')", url) == "refused"
        page.until(lambda: any("Content Security Policy" in error for error in page.errors))
        page.errors[:] = [error for error in page.errors if url not in error]
