"""The synthesised soundtrack: one voice for each concept that is heard."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from .effects import burst_times
from .pen import pick
from .script import SECONDS, Clip

SAMPLE_RATE = 16_000
_PENTATONIC = (0, 2, 4, 7, 9, 12, 14, 16)
_VOWELS = ((750, 1200, 2700), (480, 1900, 2600), (450, 850, 2700), (330, 2200, 2900))  # formants


class Track:
    """One concept's sound in the making. All tracks of a clip share a key and a beat."""

    def __init__(self, seconds: float, key: float, beat: float, rng: np.random.Generator) -> None:
        self.seconds, self.key, self.beat, self.rng = seconds, key, beat, rng
        self.wave = np.zeros(round(seconds * SAMPLE_RATE))

    def add(self, start: float, sound: np.ndarray) -> None:
        window = self.wave[round(start * SAMPLE_RATE) :][: len(sound)]
        window += sound[: len(window)]

    def times(self, step: float) -> np.ndarray:
        return np.arange(0, self.seconds - 0.1, step)

    def tune(self, length: int) -> np.ndarray:
        """Pitches that wander over the pentatonic scale."""
        steps = 3 + np.cumsum(self.rng.choice([-2, -1, -1, 1, 1, 2], length))
        degrees = np.abs((steps + 7) % 14 - 7)  # turn back at the scale's ends
        return self.key * 2 ** (np.take(_PENTATONIC, degrees) / 12)

    def glide(self, seconds: float, low: float, high: float) -> np.ndarray:
        """A value for each sample, sliding between two random ones."""
        first, last = self.rng.uniform(low, high, 2)
        return np.linspace(first, last, len(_clock(seconds)))

    def noise(self, seconds: float, low: float, high: float, decay: float) -> np.ndarray:
        time = _clock(seconds)
        band = signal.butter(2, (low, high), "bandpass", fs=SAMPLE_RATE, output="sos")
        return signal.sosfilt(band, self.rng.normal(size=len(time))) * np.exp(-decay * time)


def _clock(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _phase(pitches: np.ndarray) -> np.ndarray:
    return 2 * np.pi * np.cumsum(pitches) / SAMPLE_RATE


def _struck(pitch: float, partials: dict[float, float], decay: float) -> np.ndarray:
    """A note whose partials ({frequency ratio: strength}) die away, the higher ones sooner."""
    time = _clock(5 / decay)
    note = np.zeros_like(time)
    for ratio, strength in partials.items():
        note += strength * np.sin(2 * np.pi * pitch * ratio * time) * np.exp(-ratio * time)
    return note * np.exp(-decay * time) * np.minimum(1, time / 0.004)


def _voiced(pitches: np.ndarray, formants: tuple[int, ...], taper: float) -> np.ndarray:
    """A vowel that follows a pitch for each sample."""
    phase, voice = _phase(pitches), np.zeros_like(pitches)
    for harmonic in range(1, int(3400 / pitches.mean())):
        distances = (harmonic * pitches.mean() - np.array(formants)) / 130
        voice += np.sin(harmonic * phase) * (0.12 + np.sum(1 / (1 + distances**2))) / harmonic
    return voice * signal.windows.tukey(len(voice), taper)


def _play_music(track: Track) -> None:
    timbre = {1.0: 1, 2: track.rng.uniform(0.2, 0.5), 3: 0.15, 4: track.rng.uniform(0.05, 0.2)}
    times = track.times(track.beat / 2)
    for index, (time, pitch) in enumerate(zip(times, track.tune(len(times)), strict=True)):
        if index % 2 == 0 or track.rng.random() < 0.75:
            track.add(time, _struck(pitch * 2, timbre, 6))
        if index % 2 == 0:
            chord = (0.5,) if index % 4 == 0 else (0.75, 1, 1.26)
            for ratio in chord:
                track.add(time, _struck(track.key * ratio, timbre, 4) * 0.9 / len(chord))


def _play_singing(track: Track) -> None:
    times = track.times(track.beat)
    clock = _clock(track.beat * 1.15)
    for time, pitch in zip(times, track.tune(len(times)), strict=True):
        vowel = pick(track.rng, _VOWELS[:1] * 2 + _VOWELS[2:3])
        for ratio in (1, 1.005):
            vibrato = 1 + 0.014 * np.sin(2 * np.pi * track.rng.uniform(5, 6) * clock)
            track.add(time, _voiced(pitch * ratio * vibrato, vowel, 0.35))


def _play_bells(track: Track) -> None:
    partials = {0.5: 0.25, 1: 0.7, 1.2: 0.4, 2: 1, 3: 0.6, 4.1: 0.4}
    for index, time in enumerate(track.times(track.beat * 0.75)):
        track.add(time, _struck(track.key * (4, 3.37, 3, 2.52)[index % 4], partials, 1.8))


def _play_chatter(track: Track) -> None:
    for pitch in track.rng.uniform((95, 125, 170), (120, 160, 220)):
        time = track.rng.uniform(0, 0.15)
        while time < track.seconds:
            seconds = track.rng.uniform(0.08, 0.2)
            glide = track.glide(seconds, 0.85, 1.2)
            track.add(time, _voiced(pitch * glide, pick(track.rng, _VOWELS), 0.8))
            time += seconds + pick(track.rng, (0, 0.02, 0.04, 0.2))


def _play_clapping(track: Track) -> None:
    for centre in track.rng.uniform(900, 2000, 7):
        clap = track.noise(0.08, centre * 0.6, centre * 1.8, 60)
        for time in track.times(1 / 3) + track.rng.uniform(0, 0.25):
            track.add(time + track.rng.uniform(0, 0.03), clap * track.rng.uniform(0.5, 1))


def _play_drums(track: Track) -> None:
    clock = _clock(0.35)
    for index, time in enumerate(track.times(track.beat / 4)):
        if index % 2 == 0:
            pitch = 75 if index % 4 == 0 else 130
            thump = np.sin(_phase(pitch * (1 + np.exp(-30 * clock)))) * np.exp(-11 * clock)
            track.add(time, thump)
        if index % 4 and track.rng.random() < 0.7:
            track.add(time, track.noise(0.15, 200, 5500, 32) * 0.3)


def _play_birdsong(track: Track) -> None:
    time = 0.0
    while time < track.seconds:
        seconds = track.rng.uniform(0.05, 0.12)
        sweep = track.glide(seconds, 2500, 4400)
        chirp = np.sin(_phase(sweep + 180 * np.sin(250 * _clock(seconds))))
        for _ in range(track.rng.integers(2, 6)):
            track.add(time, chirp * np.hanning(len(chirp)))
            time += seconds + 0.02
        time += track.rng.uniform(0.03, 0.12)


def _play_fireworks(track: Track) -> None:
    for time in burst_times((0, track.seconds)):
        track.add(time, track.noise(0.9, 50, 450, 5) * 4)
        spark = track.noise(0.02, 3000, 6000, 220)
        for delay in track.rng.uniform(0.15, 0.85, 45):
            track.add(time + delay, spark * track.rng.uniform(0.3, 1))


# Each concept's voice, and its loudness (root mean square).
_VOICES: dict[str, tuple[Callable[[Track], None], float]] = {
    "music": (_play_music, 0.08),
    "singing": (_play_singing, 0.08),
    "bells": (_play_bells, 0.06),
    "chatter": (_play_chatter, 0.06),
    "clapping": (_play_clapping, 0.05),
    "drums": (_play_drums, 0.1),
    "birdsong": (_play_birdsong, 0.035),
    "fireworks": (_play_fireworks, 0.08),
}


def render_sound(clip: Clip) -> np.ndarray:
    """Mono samples between -1 and 1, shape (SECONDS * SAMPLE_RATE,)."""
    rng = clip.generator(1)
    key, beat = 220 * 2 ** (rng.integers(0, 6) / 12), rng.uniform(0.38, 0.5)
    mixed = Track(SECONDS, key, beat, rng)
    mixed.add(0, mixed.noise(SECONDS, 60, rng.uniform(500, 1200), 0) * 0.008)  # the air
    for name, (start, end) in clip.concepts.items():
        if name in _VOICES:
            play, loudness = _VOICES[name]
            track = Track(end - start, key, beat, rng)
            play(track)
            fade = np.minimum(1, _clock(track.seconds)[::-1] / 0.15)
            gain = loudness * rng.uniform(0.75, 1.25) / track.wave.std()
            mixed.add(start, track.wave * fade * gain)
    echo = mixed.noise(0.35, 150, 4000, 16) * 0.022
    wave = mixed.wave + signal.fftconvolve(mixed.wave, echo)[: len(mixed.wave)]
    return np.tanh(wave * signal.windows.tukey(len(wave), 0.01)).astype(np.float32)
