"""Resizing, cropping, colours and drawing."""

import numpy as np
import tensorflow as tf
from oracle import Cases, R, f32, i32

MODES = {"plain": {}, "corners": {"align_corners": True}, "centres": {"half_pixel_centers": True}}
KERNELS = "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic".split()


def add_resizes(c: Cases) -> None:
    for name in ["ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor", "ResizeArea"]:
        op = getattr(R, name)
        for mode, attrs in MODES.items():
            if (name, mode) == ("ResizeArea", "centres"):
                continue
            c.add(
                f"{name}-{mode}",
                lambda x: [op(images=x, size=s, **attrs) for s in [(7, 2), (1, 9), (4, 5)]],
                c.floats(2, 4, 5, 2),
            )
        c.add(
            f"{name}-uint8",
            lambda x: op(images=x, size=(5, 3)),
            c.ints(1, 3, 7, 1, low=0, high=255, dtype=np.uint8),
        )
        c.add(
            f"{name}-open-height",
            lambda x: op(images=x[None], size=tf.shape(x)[:2] * 3 // 2),
            c.floats(5, 2, 3),
        )
    for mode, attrs in MODES.items():
        c.add(
            f"gradients-{mode}",
            lambda g, x: [
                R.ResizeBilinearGrad(grads=g, original_image=x, **attrs),
                R.ResizeBicubicGrad(grads=g, original_image=x, **attrs),
                R.ResizeNearestNeighborGrad(grads=g, size=(3, 5), **attrs),
            ],
            c.floats(1, 7, 3, 2),
            c.floats(1, 3, 5, 2),
        )
    for kernel in KERNELS:
        c.add(
            f"scale-{kernel}",
            lambda x, scale, shift: [
                R.ScaleAndTranslate(
                    images=x,
                    size=(3, 7),
                    scale=scale,
                    translation=shift,
                    kernel_type=kernel,
                    antialias=smooth,
                )
                for smooth in (True, False)
            ],
            c.floats(1, 7, 4, 2),
            f32(0.45, 1.7),
            f32(0.1, -0.8),
        )
    c.fails(
        "resize-to-nothing",
        "must be positive",
        lambda x: R.ResizeBilinear(images=x, size=tf.shape(x)[:2] - 1),
        c.floats(1, 2, 2, 1),
    )


def add_boxes(c: Cases) -> None:
    boxes = f32([0, 0, 1, 1], [0.1, 0.3, 0.8, 1], [0.9, 0.7, 0.2, 0.1], [-0.3, 0.5, 0.6, 1.4])
    for method in ["bilinear", "nearest"]:
        c.add(
            f"crop-{method}",
            lambda x, b, i: [
                R.CropAndResize(
                    image=x,
                    boxes=b,
                    box_ind=i,
                    crop_size=size,
                    method=method,
                    extrapolation_value=7,
                )
                for size in [(4, 7), (1, 2)]
            ],
            c.floats(2, 6, 5, 2),
            boxes,
            i32(0, 1, 1, 0),
        )
        c.add(
            f"crop-gradient-{method}",
            lambda g, b, i: R.CropAndResizeGradImage(
                grads=g, boxes=b, box_ind=i, image_size=(2, 4, 5, 2), T=tf.float32, method=method
            ),
            c.floats(4, 3, 2, 2),
            boxes,
            i32(0, 1, 1, 0),
        )
    c.fails(
        "crop-of-no-image",
        "out of range",
        lambda x, b, i: R.CropAndResize(image=x, boxes=b, box_ind=i, crop_size=(2, 2)),
        c.floats(2, 3, 3, 1),
        boxes[:1],
        i32(2),
    )
    for depth in (1, 3, 4):
        c.add(
            f"draw-{depth}",
            lambda x, b, colours: [
                R.DrawBoundingBoxes(images=x, boxes=b),
                R.DrawBoundingBoxesV2(images=x, boxes=b, colors=colours),
            ],
            c.floats(1, 6, 7, depth),
            boxes[None],
            c.floats(3, 4),
        )


def add_colours(c: Cases) -> None:
    pixels = np.concatenate(
        [c.floats(9, 3, low=0, high=1), f32([0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0])]
    )
    image = pixels.reshape(2, 2, 3, 3)
    c.add("conversions", lambda x: [R.RGBToHSV(images=x), R.HSVToRGB(images=x)], pixels)
    for amount in (-0.7, 0.3, 1.8):
        c.add(
            f"adjust-by-{amount}",
            lambda x, a: [
                R.AdjustHue(images=x, delta=a),
                R.AdjustSaturation(images=x, scale=a),
                R.AdjustContrastv2(images=x, contrast_factor=a),
            ],
            image,
            np.float32(amount),
        )
    c.add(
        "retired-contrast",
        lambda x: R.IdentityN(input=[x, 1.7, 0.2, 0.9])[0],
        image,
        reference=lambda x: tf.clip_by_value(
            R.AdjustContrastv2(images=x, contrast_factor=1.7), 0.2, 0.9
        ),
    )
    c.respell('op:"IdentityN"', 'op:"AdjustContrast"')


def add_cases(c: Cases) -> None:
    add_resizes(c)
    add_boxes(c)
    add_colours(c)
