import itertools
import os
import signal
import threading
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.rtsp_camera import PASSWORD
from edge.camera import connection, live
from edge.camera.capture import stream_shots
from edge.camera.driver import Shot
from edge.camera.gstreamer import csi_pipeline
from edge.camera.live import LiveCamera
from edge.camera.opening import open_source
from edge.camera.shutter_clock import ShutterClock
from edge.config import Camera
from edge.errors import UserError
from tests.edge.camera.rigs import (
    FPS,
    SIZE_PX,
    BaslerRig,
    GstreamerRig,
    RtspRig,
    UsbRig,
    Watch,
    orange,
)
from tests.parts import wait_until


def open_camera(source, **settings):
    return open_source(source, Path(), Camera(**settings), realtime=False)


def refusal(source, **settings):
    with pytest.raises(UserError) as caught:
        open_camera(source, **settings).close()
    return str(caught.value)


@pytest.fixture(params=["usb", "gstreamer", "rtsp", "basler"])
def rig(request, tmp_path, monkeypatch):
    rig = {
        "usb": lambda: UsbRig(monkeypatch),
        "gstreamer": lambda: GstreamerRig(tmp_path),
        "rtsp": lambda: RtspRig(tmp_path),
        "basler": lambda: BaslerRig(tmp_path, monkeypatch),
    }[request.param]()
    request.addfinalizer(rig.stop)
    rig.start()
    return rig


def only(*kinds):
    return pytest.mark.parametrize("rig", kinds, indirect=True)


def test_a_camera_that_is_cut_off_says_so_and_is_taken_back_only_at_its_old_size(rig, capfd):
    with closing(Watch(camera := open_camera(rig.source, delay_ms=200))) as watch:
        watch.wait_for(5)
        assert (camera.is_live, camera.size_px, camera.problem) == (True, SIZE_PX, None)
        rig.stop()
        wait_until(lambda: camera.problem)
        away_s, said, seen = time.monotonic(), camera.problem, len(watch.frames)
        rig.start(size_px=(160, 120))
        wait_until(lambda: "gives [160, 120] pixels" in camera.problem)
        rig.stop()
        away_s = time.monotonic() - away_s
        rig.start()
        watch.wait_for(5)
        assert camera.problem is None

    times_s = [frame.time_s for frame in watch.frames]
    assert times_s[0] == 0 and (np.diff(times_s) > 0).all()
    assert times_s[seen] - times_s[seen - 1] > away_s  # stream time ran on while it was away
    assert min(watch.ages_s) >= 0.2
    assert all(np.abs(frame.picture.astype(int) - orange()).max() < 8 for frame in watch.frames)
    assert PASSWORD not in said + "".join(capfd.readouterr())
    wait_until(lambda: "camera" not in [thread.name for thread in threading.enumerate()])


def test_a_camera_that_is_missing_at_the_start_is_refused(rig):
    rig.stop()
    assert PASSWORD not in refusal(rig.source)


@only("gstreamer")
def test_a_camera_that_ignores_the_size_or_rate_asked_of_it_is_refused(rig):
    assert "gives [322, 240] pixels, not [1280, 720]" in refusal(rig.source, size_px=(1280, 720))
    assert f"gives {FPS} frames a second, not 30" in refusal(rig.source, fps=30)


@only("rtsp")
def test_frames_held_up_on_the_network_keep_the_times_of_their_capture(rig):
    clock, times_s, server = ShutterClock(), [], rig.processes[0]
    with closing(stream_shots(rig.source)) as shots:
        while len(times_s) < 20:
            stamp_s, arrived_s = next(shots).stamp_s, time.monotonic()
            if captured_s := clock.captured_s(stamp_s, arrived_s):
                times_s.append((captured_s, arrived_s))
                if len(times_s) == 5:
                    server.send_signal(signal.SIGSTOP)
                    threading.Timer(0.6, server.send_signal, [signal.SIGCONT]).start()
    captured_s, arrived_s = np.transpose(times_s)
    assert (arrived_s - captured_s).max() > 0.3
    assert np.percentile(np.diff(captured_s), [20, 80]) == pytest.approx(1 / FPS, abs=0.005)


@only("rtsp")
def test_a_wrong_password_is_not_repeated(rig, capfd):
    assert "wrong-pw" not in refusal(rig.source.replace(PASSWORD, "wrong-pw")) + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "source",
    [
        f"rtsp:/line:{PASSWORD}@127.0.0.1/belt",
        f"ftp://line:{PASSWORD}!@127.0.0.1/belt",
        f"videotestsrc pattern=rtsp://line:{PASSWORD}@127.0.0.1 ! queue",
        f"videotestsrc user-pw= x {PASSWORD} ! queue",
        f'videotestsrc user-pw="{PASSWORD} ! queue',
    ],
)
def test_a_mistyped_source_does_not_show_its_password(source, capfd):
    assert PASSWORD not in refusal(source) + "".join(capfd.readouterr()) + repr(Camera(source=source))


def test_a_pipeline_is_never_given_to_a_shell_and_its_mistake_is_named(tmp_path):
    assert 'no element "nosuchsrc"' in refusal(f"nosuchsrc name=$(touch${{IFS}}{tmp_path}/ran) ! queue")
    assert not (tmp_path / "ran").exists()


def test_a_pipeline_that_hangs_is_ended_and_started_again(monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_S", 0.5)
    with closing(Watch(camera := open_camera("videotestsrc is-live=true ! video/x-raw,width=64,height=48"))) as watch:
        children = [int(pid) for task in Path("/proc/self/task").glob("*/children") for pid in task.read_text().split()]
        (pid,) = [pid for pid in children if Path(f"/proc/{pid}/comm").read_text().startswith("gst-launch")]
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: camera.problem)
        watch.wait_for(3)
        wait_until(lambda: not Path(f"/proc/{pid}").exists())


def test_reads_that_hang_for_ever_are_left_behind_but_only_a_few(monkeypatch):
    for name in ("OPENING_S", "SILENCE_S"):
        monkeypatch.setattr(connection, name, 0.3)
    monkeypatch.setattr(live, "LONGEST_PAUSE_S", 0.01)
    freed, opened = threading.Event(), []

    def driver(abandoned):
        opened.append(abandoned)
        for number in itertools.count():
            if number == 20:
                freed.wait()
            yield Shot(orange(), None)
            time.sleep(0.001)

    with closing(Watch(LiveCamera("hanging", driver, Camera()))) as watch:
        wait_until(lambda: len(opened) == live.MAX_HUNG_READS and opened[-1].is_set())
        time.sleep(0.2)
        assert len(opened) == live.MAX_HUNG_READS
        freed.set()
        watch.wait_for(30)


@only("usb")
def test_a_slow_reader_gets_the_newest_frame_with_the_drivers_stamp(rig):
    with closing(open_camera(rig.source)) as camera:
        frames = camera.frames(threading.Event())
        next(frames)
        stamp_ms = rig.settings[cv2.CAP_PROP_POS_MSEC]
        wait_until(lambda: rig.settings[cv2.CAP_PROP_POS_MSEC] > stamp_ms + 500)
        frame = next(frames)
        assert frame.time_s > 2 / FPS and camera.age_s(frame) >= 0.05


@only("usb")
def test_a_frame_that_opencv_raises_on_costs_a_reopening_and_not_the_daemon(rig):
    with closing(Watch(camera := open_camera(rig.source))) as watch:
        rig.read = lambda: cv2.imdecode(np.zeros(0, np.uint8), cv2.IMREAD_COLOR)  # as for an empty MJPEG frame
        wait_until(lambda: "damaged pictures" in (camera.problem or ""))
        del rig.read
        watch.wait_for(5)
        wait_until(lambda: camera.problem is None)


@only("usb")
def test_a_usb_camera_is_held_to_a_fixed_exposure_or_refused(rig):
    open_camera(rig.source, exposure_ms=2).close()
    assert (rig.settings[cv2.CAP_PROP_AUTO_EXPOSURE], rig.settings[cv2.CAP_PROP_EXPOSURE]) == (1, 20)
    rig.longest_exposure = 10
    assert "does not take an exposure of 2 ms" in refusal(rig.source, exposure_ms=2)


@only("basler")
def test_a_basler_camera_is_chosen_by_its_serial_and_set_up(rig):
    with closing(open_camera("basler:emulated:0815-0000", size_px=(200, 100), exposure_ms=2)) as camera:
        assert camera.size_px == (200, 100)
    assert "found: 0815-0000" in refusal("basler:emulated:4711")
    assert "size_px" in refusal("basler:emulated", size_px=(99_999, 100))


def test_a_jetson_camera_is_asked_for_its_size_rate_and_exposure():
    pipeline = csi_pipeline(1, Camera(size_px=(1920, 1080), fps=60, exposure_ms=2))
    assert 'sensor-id=1 exposuretimerange="2000000 2000000"' in pipeline
    assert "width=1920,height=1080,framerate=60/1" in pipeline
