import wave

import av
import numpy as np
import pytest
from av.stream import Disposition

from semilatent.media.excerpts import sound_between
from semilatent.media.preview import write_preview
from semilatent.media.probe import MediaInfo, probe
from tests.media.makers import beep, clock_frame, onset, write_clock, write_media


def write_wave(path, samples, rate):
    """(n, channels) samples, written by the standard library."""
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32768).astype("<i2").tobytes())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout", "playable"),
    [
        ("a.wav", "pcm_s16le", 8000, "mono", True),
        ("a.wav", "pcm_s24le", 192000, "stereo", False),
        ("a.mp3", "libmp3lame", 44100, "mono", True),
        ("a.m4a", "aac", 22050, "mono", True),
        ("a.flac", "flac", 48000, "5.1", False),
        ("a.opus", "libopus", 48000, "mono", False),
        ("a.aiff", "pcm_s16be", 11025, "mono", False),
    ],
)
def test_a_beep_is_where_it_was_put(tmp_path, name, codec, rate, layout, playable):
    path = write_media(
        tmp_path / name, sound=beep(4, 3, rate), sound_codec=codec, rate=rate, layout=layout
    )
    assert probe(path) == MediaInfo("sound", pytest.approx(4, abs=0.1), 0, 0, True, playable)
    write_preview(path, tmp_path / "b.mp4")
    assert probe(tmp_path / "b.mp4").playable
    for file in path, tmp_path / "b.mp4":
        snippet = sound_between(file, 2.5, 5, 16000)
        assert (snippet.dtype, snippet.shape) == (np.float32, (40000,))
        assert onset(snippet, 16000) == pytest.approx(0.5, abs=0.01)
        assert snippet[8800:10400].std() == pytest.approx(0.5 / np.sqrt(2), rel=0.1)


def test_an_mp3_whose_bit_rate_varies_is_played_from_a_preview(tmp_path):
    with av.open(tmp_path / "a.mp3", "w") as output:
        stream = output.add_stream("libmp3lame", 48000, {"flags": "+qscale"}, layout="mono")
        frame = av.AudioFrame.from_ndarray(beep(4, 3)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    assert not probe(tmp_path / "a.mp3").playable
    assert onset(sound_between(tmp_path / "a.mp3", 2.5, 4, 8000), 8000) == pytest.approx(0.5, 0.02)


@pytest.mark.parametrize("channels", [1, 2, 3, 8, 16])
def test_channels_are_averaged(tmp_path, channels):
    samples = np.random.default_rng(0).uniform(-0.9, 0.9, (16000, channels))
    path = write_wave(tmp_path / "a.wav", samples, 8000)
    assert sound_between(path, 1, 1.5, 8000) == pytest.approx(samples.mean(1)[8000:12000], abs=1e-4)


def test_a_few_milliseconds_are_a_sound(tmp_path):
    path = write_wave(tmp_path / "a.wav", np.full((24, 1), 0.5), 8000)
    assert probe(path).duration == pytest.approx(0.003)
    assert sound_between(path, -0.001, 0.004, 8000).tolist() == [0] * 8 + [0.5] * 24 + [0] * 8
    write_preview(path, tmp_path / "b.mp4")
    assert probe(tmp_path / "b.mp4").kind == "sound"


def test_a_video_with_no_track_is_silent(tmp_path):
    assert sound_between(write_clock(tmp_path / "a.mp4", 1), 0, 0.5, 100).tolist() == [0] * 50


def test_cover_art_does_not_make_a_video(tmp_path):
    def as_cover(stream):
        stream.disposition = Disposition.attached_pic

    settings = {"codec": "mjpeg", "pixels": "yuvj420p", "sound_codec": "libmp3lame"}
    path = write_media(
        tmp_path / "a.mp3", [clock_frame(0)], sound=beep(2, 1), prepare=as_cover, **settings
    )
    with av.open(path) as container:
        assert len(container.streams.video) == 1
    assert probe(path).kind == "sound"
    assert onset(sound_between(path, 0, 2, 8000), 8000) == pytest.approx(1, abs=0.01)
