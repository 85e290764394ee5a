from navcore_bridge.viewer import panel
from navcore_bridge.viewer.hosting import hosting
from navcore_bridge.viewer.playback import Playback
from navcore_bridge.viewer.subject import opened


def test_the_slider_is_sent_its_time_again_after_a_scrub(run_folder, monkeypatch):
    monkeypatch.setattr(panel, "_SETTLING", 0)
    with opened(str(run_folder)) as subject, hosting("127.0.0.1", 0) as (server, _):
        player = panel.Player(server.gui, subject.timeline, Playback(subject.timeline), print)
        sent, player._time.value = [], 42
        player._time.on_update(lambda event: sent.append(event.target.value))
        player._seek(42)
        player.show_time()
        assert sent[-1] == 42
        sent.clear()
        player.show_time()
        assert sent == []
