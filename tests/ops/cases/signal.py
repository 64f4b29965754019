"""Fourier transforms and audio front ends."""

import numpy as np
import tensorflow as tf
from oracle import Cases, R


def add_cases(c: Cases) -> None:
    # One matrix; two factors; a prime matrix; a prime by convolution; a factor, then such a prime.
    for n in (1, 12, 60, 37, 131, 2 * 131):
        c.add(
            f"length-{n}",
            lambda x: [R.FFT(input=x), R.IFFT(input=x)],
            c.complexes(1 + (n < 100), n),
            symbolic=n == 60,
        )
    for n in (1, 2, 5, 16):
        c.add(f"open-length-{n}", lambda x: [R.FFT(input=x), R.IFFT(input=x)], c.complexes(n))
    c.add(
        "three-factors",
        lambda x: R.FFT(input=tf.tile(x, [1, 100]) * tf.cast(tf.range(2100) % 13, x.dtype))[
            :, ::53
        ],
        c.complexes(1, 21),
        tolerance=1e-4,
        symbolic=False,
    )
    c.add(
        "double", lambda x: R.FFT(input=x), c.complexes(1, 48, dtype=np.complex128), symbolic=False
    )
    names = ["FFT", "IFFT", "FFT2D", "IFFT2D", "FFT3D", "IFFT3D"]
    for case in ("several-axes", "retired-names"):
        c.add(
            case,
            lambda x: [getattr(R, name)(input=x) for name in names],
            c.complexes(2, 3, 4),
            symbolic=False,
        )
    for name in names:
        c.respell(f'op:"{name}"', f'op:"Batch{name}"')
    c.add(
        "real", lambda x: [R.RFFT(input=x, fft_length=[n]) for n in (40, 9, 2, 1)], c.floats(2, 40)
    )
    c.add(
        "real-inverse",
        lambda x: [R.IRFFT(input=x, fft_length=[n]) for n in (40, 41, 7, 1)],
        c.complexes(2, 21),
        symbolic=False,
    )
    c.add(
        "real-open-length",
        lambda x: R.IRFFT(
            input=R.RFFT(input=x, fft_length=tf.shape(x)) ** 2, fft_length=tf.shape(x)
        ),
        c.floats(10),
    )
    c.add(
        "real-several-axes",
        lambda x: [R.RFFT2D(input=x, fft_length=[2, 5]), R.RFFT3D(input=x, fft_length=[2, 3, 4])],
        c.floats(2, 3, 5),
        symbolic=False,
    )
    c.add(
        "real-inverse-several-axes",
        lambda x: [R.IRFFT2D(input=x, fft_length=[2, 5]), R.IRFFT3D(input=x, fft_length=[2, 3, 4])],
        c.complexes(2, 3, 3),
        symbolic=False,
    )
    c.fails("too-short", "too short", lambda x: R.RFFT(input=x, fft_length=[8]), c.floats(5))

    c.add(
        "spectrogram",
        lambda x: [
            R.AudioSpectrogram(input=x, window_size=10, stride=7),
            R.AudioSpectrogram(input=x, window_size=8, stride=11, magnitude_squared=True),
            R.AudioSpectrogram(input=x, window_size=64, stride=1),
        ],
        c.floats(35, 2),
    )
    for rate in (16000, 8000):
        c.add(
            f"mfcc-at-{rate}",
            lambda x, r: [
                R.Mfcc(spectrogram=x, sample_rate=r),
                R.Mfcc(
                    spectrogram=x,
                    sample_rate=r,
                    lower_frequency_limit=300,
                    upper_frequency_limit=3000,
                    filterbank_channel_count=6,
                    dct_coefficient_count=6,
                ),
            ],
            c.floats(1, 2, 65, low=0),
            np.int32(rate),
        )
