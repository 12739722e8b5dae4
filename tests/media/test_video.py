from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semilatent.media.excerpts import pictures_at, sound_between
from semilatent.media.preview import write_preview
from semilatent.media.probe import MEDIA_SUFFIXES, MediaInfo, probe
from semilatent.media.video import VideoReader
from tests.media.makers import (
    beep,
    clock_frame,
    onset,
    red_corner,
    time_shown,
    write_clock,
    write_media,
)
from tests.media.twins import scene

FORMATS = {
    "plain.mp4": {},
    "late.mp4": {"offset": 7},
    "late.ts": {"offset": 100},
    "ten_bit.mov": {"codec": "libx265", "pixels": "yuv420p10le"},
    "full_range.mkv": {"pixels": "yuvj420p", "sound_codec": "flac"},
    "web.webm": {"codec": "libvpx-vp9", "sound_codec": "libopus"},
    "no_length.webm": {"codec": "libvpx-vp9", "sound_codec": "libopus", "options": {"live": "1"}},
    "old.avi": {"codec": "mpeg4", "sound_codec": "libmp3lame"},
    "reordered.avi": {"sound_codec": "pcm_s16le"},
    "disc.mpg": {"codec": "mpeg2video", "sound_codec": "mp2"},
}


@pytest.fixture(scope="module", params=FORMATS)
def clock(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("clock") / request.param
    return write_clock(path, 12, beep_at=9, **FORMATS[request.param])


def times_shown(path, times):
    return [time_shown(picture) for picture in pictures_at(path, times, 96)]


def test_every_format_is_described_alike(clock):
    playable = clock.name == "plain.mp4"
    assert probe(clock) == MediaInfo("video", pytest.approx(12, abs=0.1), 96, 64, True, playable)
    assert clock.suffix in MEDIA_SUFFIXES


def test_pictures_and_sound_are_on_the_files_clock(clock):
    assert times_shown(clock, [10.5, 0, 4.2, 4.2, 99]) == pytest.approx(
        [10.5, 0, 4.2, 4.2, 12], abs=0.3
    )
    assert onset(sound_between(clock, 8.5, 9.5, 8000), 8000) == pytest.approx(0.5, abs=0.04)


def test_seeking_finds_the_frame_that_plain_decoding_shows(clock):
    slack = 1 if clock.suffix == ".mpg" else 0  # It stamps only some frames with their time.
    with VideoReader(clock) as reader:
        starts, frames = zip(
            *((time, frame.to_ndarray()) for time, frame in reader.remaining()), strict=True
        )
        assert len(starts) == 300
        assert np.diff(starts).min() >= 0
        assert starts == pytest.approx(np.arange(300) / 25, abs=0.1)
        for time in np.random.default_rng(0).choice(starts, 20) + 0.01:
            shown, index = reader.frame_at(time).to_ndarray(), np.searchsorted(starts, time) - 1
            assert any(
                (shown == frame).all()
                for frame in frames[max(0, index - slack) : index + slack + 1]
            )


@pytest.mark.parametrize("threads", [1, 3])
def test_leaving_out_unseen_frames_changes_no_frame_that_is_seen(tmp_path, threads):
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.choice([0.02, 0.04, 0.2], 150, p=[0.5, 0.4, 0.1]))
    path = write_media(tmp_path / "a.mp4", scene(times / 4), times)
    with VideoReader(path) as reader:
        starts, frames = zip(*((t, f.to_ndarray()) for t, f in reader.remaining()), strict=True)
    with VideoReader(path, threads) as reader:
        for start in rng.uniform(0, 6, 12):
            asked = (start + np.arange(12) / 12.5).tolist()
            shown = np.searchsorted(starts, np.add(asked, 0.002), "right") - 1
            found = [frame.to_ndarray() for frame in reader.frames_at(asked)]
            assert np.array_equal(found, [frames[max(0, index)] for index in shown])


def test_a_preview_plays_on_the_same_clock(clock, tmp_path):
    preview = tmp_path / "new" / "preview.mp4"
    write_preview(clock, preview, max_side=48)
    assert probe(preview) == MediaInfo("video", pytest.approx(12, abs=0.15), 48, 32, True, True)
    assert times_shown(preview, [1, 10]) == pytest.approx([1, 10], abs=0.5)
    assert onset(sound_between(preview, 0, 12, 8000), 8000) == pytest.approx(9, abs=0.04)
    assert preview.read_bytes().index(b"moov") < preview.read_bytes().index(b"mdat")
    assert list(preview.parent.iterdir()) == [preview]


def test_a_preview_of_a_span_keeps_its_times_and_holds_nothing_else(clock, tmp_path):
    write_preview(clock, preview := tmp_path / "span.mp4", span=(8, 9.5))
    assert probe(preview).playable
    assert probe(preview).duration == pytest.approx(10.5, abs=0.15)
    assert times_shown(preview, [2, 8, 9.5]) == pytest.approx([7, 8, 9.5], abs=0.5)
    assert onset(sound_between(preview, 8, 10, 8000), 8000) == pytest.approx(1, abs=0.04)


def test_a_span_may_lie_days_into_a_recording(tmp_path):
    late = 90 * 3600
    frames, times = [clock_frame(time) for time in (0, 5, 10, 15)], [0, late, late + 1, late + 2]
    path = write_media(tmp_path / "a.mkv", frames, times)
    write_preview(path, preview := tmp_path / "b.mp4", span=(late + 1, late + 2))
    assert times_shown(preview, [late + 1.5]) == pytest.approx([10], abs=0.5)


@pytest.mark.parametrize(
    ("anticlockwise", "mirrored", "size", "corner"),
    [
        (90, False, (64, 96), "bottom left"),
        (-90, False, (64, 96), "top right"),
        (180, False, (96, 64), "bottom right"),
        (0, True, (96, 64), "top right"),
    ],
)
def test_phone_video_is_turned_upright(tmp_path, anticlockwise, mirrored, size, corner):
    path = write_clock(
        tmp_path / "a.mp4", 1, prepare=lambda s: s.set_display_rotation(anticlockwise, mirrored)
    )
    write_preview(path, tmp_path / "b.mp4")
    for file in path, tmp_path / "b.mp4":
        info, (picture,) = probe(file), pictures_at(file, [0.5], 96)
        assert (info.width, info.height) == picture.shape[1::-1] == size
        assert red_corner(picture) == corner


def test_wide_pixels_widen_the_picture(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_clock(tmp_path / "a.mp4", 1, prepare=widen)
    assert probe(path).width == 192
    assert pictures_at(path, [0], 96)[0].shape == (32, 96, 3)


def test_odd_sizes_get_an_even_preview(tmp_path):
    path = write_media(tmp_path / "a.mkv", [clock_frame(0, 33, 17)] * 3, pixels="yuv444p")
    write_preview(path, tmp_path / "b.mp4")
    assert probe(tmp_path / "b.mp4") == MediaInfo(
        "video", pytest.approx(0.12, abs=0.02), 32, 16, False, True
    )


UNEVEN = [0, 0.02, 0.1, 3, 3.05, 9, 9.5, 15]


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    path = tmp_path_factory.mktemp("uneven") / "a.mkv"
    return write_media(path, [clock_frame(time) for time in UNEVEN], UNEVEN)


@given(st.lists(st.integers(0, 1600), max_size=5))
def test_variable_frame_rate_holds_each_frame_until_the_next(uneven, hundredths):
    times = [number / 100 for number in hundredths]
    expected = [max(start for start in UNEVEN if start <= time) for time in times]
    assert times_shown(uneven, times) == pytest.approx(expected, abs=0.25)


def test_a_preview_keeps_a_variable_frame_rate(uneven, tmp_path):
    write_preview(uneven, tmp_path / "b.mp4")
    assert times_shown(tmp_path / "b.mp4", [2.9, 8, 12]) == pytest.approx([0.1, 3.05, 9.5], abs=0.4)


def test_one_frame_is_a_video(tmp_path):
    path = write_media(tmp_path / "a.mp4", [clock_frame(5)])
    write_preview(path, tmp_path / "b.mp4")
    assert probe(path).duration == pytest.approx(0.04)
    assert times_shown(tmp_path / "b.mp4", [0, 1]) == pytest.approx([5, 5], abs=0.4)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_cut_off_download_is_as_long_as_its_data(tmp_path, name):
    options = {"movflags": "+faststart"} if name == "a.mp4" else {}
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 16 * 48000).astype("f4")
    frames = [clock_frame(index / 25) for index in range(400)]
    path = write_media(tmp_path / name, frames, sound=noise, sound_codec="ac3", options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    duration = probe(path).duration
    assert 6 < duration < 9
    assert times_shown(path, [5, 15]) == pytest.approx([5, duration], abs=0.6)


def test_sound_that_starts_late_stays_in_step(tmp_path):
    pictures = write_clock(tmp_path / "pictures.mkv", 4)
    sound = write_media(tmp_path / "sound.mkv", sound=beep(1, 0.5), sound_codec="flac", offset=2)
    with (
        av.open(str(tmp_path / "a.mkv"), "w") as output,
        av.open(pictures) as a,
        av.open(sound) as b,
    ):
        copies = [output.add_stream_from_template(source.streams[0]) for source in (a, b)]
        for source, copy in zip((a, b), copies, strict=True):
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = copy
                output.mux(packet)
    write_preview(tmp_path / "a.mkv", tmp_path / "b.mp4")
    for name in "a.mkv", "b.mp4":
        assert onset(sound_between(tmp_path / name, 0, 4, 8000), 8000) == pytest.approx(
            2.5, abs=0.02
        )


def test_real_broadcast_clips_decode_and_get_previews(real_data, tmp_path):
    paths = sorted((real_data / "tvhi_originals").glob("*/*.avi"))
    assert len(paths) == 12
    for path in paths:
        info = probe(path)
        assert (info.kind, info.has_sound, info.playable) == ("video", True, False)
        write_preview(path, tmp_path / "b.mp4", max_side=96)
        assert probe(tmp_path / "b.mp4").duration == pytest.approx(info.duration, abs=0.1)
        source, copy = (sound_between(file, 0.7, 1.4, 4000) for file in (path, tmp_path / "b.mp4"))
        assert source.any() and source.std() == pytest.approx(copy.std(), rel=0.2)
