"""Reading and splitting a user's images."""

import numpy as np
import pytest
from PIL import Image

from simnas import ImageData, InputError
from simnas.training.images.data import read_images
from simnas.training.images.folders import read_picture

IMAGES = np.random.default_rng(0).integers(256, size=(60, 8, 6, 3), dtype=np.uint8)
LABELS = np.repeat([0, 1, 2], 20)


def write_folders(root, images=IMAGES, labels=LABELS):
    for at, (image, label) in enumerate(zip(images, labels, strict=True)):
        (root / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(root / str(label) / f"{at:03}.{'PNG' if at % 2 else 'bmp'}")
    return root


def from_npz(folder, **arrays):
    np.savez(folder / "data.npz", **arrays)
    return ImageData.load(folder / "data.npz")


def contents(*parts):
    return [
        (pixels.tobytes(), label) for part in parts for pixels, label in zip(*part, strict=True)
    ]


def test_the_parts_are_apart_and_stratified_even_with_copies():
    data = ImageData.from_arrays(np.tile(IMAGES, (2, 1, 1, 1)), np.tile(LABELS, 2))
    expected = contents((IMAGES.transpose(0, 3, 1, 2), LABELS))
    assert sorted(contents(data.train, data.valid, data.test)) == sorted(expected)
    counts = [np.bincount(part.labels).tolist() for part in (data.train, data.valid, data.test)]
    assert (counts, data.repeats) == ([[13] * 3, [3] * 3, [4] * 3], 60)


@pytest.mark.parametrize(
    "arrays",
    [
        {"images": IMAGES, "labels": LABELS},
        {"X": IMAGES.transpose(0, 3, 1, 2), "Y": LABELS[:, None].astype(float)},
        {"arr_0": IMAGES, "arr_1": np.eye(3)[LABELS]},
        {"Train_Images": IMAGES, "train-labels": LABELS.astype("S"), "notes": [1]},
        {"data": IMAGES.reshape(60, -1), "images": IMAGES, "target": LABELS, "target_names": [7]},
    ],
)
def test_every_form_of_an_npz_gives_the_same_data(arrays, tmp_path):
    assert from_npz(tmp_path, **arrays).digest == ImageData.from_arrays(IMAGES, LABELS).digest


def test_folders_give_the_same_data_whatever_else_lies_there(tmp_path):
    write_folders(tmp_path)
    for name in ("0/Thumbs.db", "1/._000.png", "notes.txt", ".cache/a.png", "__MACOSX/0/a.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("not an image")
    assert ImageData.load(tmp_path).digest == ImageData.from_arrays(IMAGES, LABELS).digest


def test_a_folder_that_is_named_like_a_picture_is_entered_and_a_film_is_passed_over(tmp_path):
    (write_folders(tmp_path) / "1/album.png").mkdir()
    (tmp_path / "1/021.PNG").rename(tmp_path / "1/album.png/021.PNG")
    (tmp_path / "1/film.mpg").write_text("not an image")
    assert len(read_images(tmp_path, None)["train"].labels) == len(LABELS)


def test_a_pgm_of_16_bits_keeps_its_greys(tmp_path):
    greys = np.arange(0, 256, 16).reshape(1, 4, 4)
    (tmp_path / "a.pgm").write_bytes(b"P5 4 4 65535 " + (257 * greys).astype(">u2").tobytes())
    assert read_picture(tmp_path / "a.pgm", (1, 4, 4)).tolist() == greys.tolist()


@pytest.mark.parametrize("name", ["a.HEIC", "a.heif"])
def test_a_phones_photograph_is_not_left_out_in_silence(tmp_path, name):
    (write_folders(tmp_path) / "1" / name).write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(InputError, match=f"{name}.*convert it to JPEG"):
        ImageData.load(tmp_path)


def test_a_given_test_set_is_kept(tmp_path):
    write_folders(tmp_path / "Train", IMAGES[::2], LABELS[::2])
    write_folders(tmp_path / "test", IMAGES[1::2], LABELS[1::2])
    split = {"x_train": IMAGES[::2], "y_train": LABELS[::2], "x_test": IMAGES[1::2]}
    for data in (ImageData.load(tmp_path), from_npz(tmp_path, **split, y_test=LABELS[1::2])):
        assert contents(data.test) == contents((IMAGES[1::2].transpose(0, 3, 1, 2), LABELS[1::2]))


def test_pictures_of_any_mode_size_and_orientation_look_alike(tmp_path):
    grey = np.zeros((40, 40), np.uint8)
    grey[:20] = 255
    turned = Image.Exif()
    turned[0x0112] = 6
    write_folders(tmp_path, IMAGES[:40], LABELS[:40])
    (odd := tmp_path / "odd").mkdir()
    pictures = [Image.fromarray(grey).convert(mode) for mode in ("1", "P", "RGBA", "CMYK", "LA")]
    pictures += [Image.fromarray(grey.astype(np.uint16) * 257).resize((80, 80))]
    pictures += [Image.fromarray(np.dstack([0 * grey, 255 - grey]))]  # transparent above
    for at, picture in enumerate(pictures):
        picture.save(odd / f"{at}.tiff")
    Image.fromarray(np.rot90(grey)).save(odd / "turned.jpg", exif=turned)
    pixels, labels = read_images(tmp_path, 16)["train"]
    assert pixels.shape == (48, 3, 16, 16)
    assert (
        pixels[labels == "odd"][:, :, :5].min()
        > 240
        > 15
        > pixels[labels == "odd"][:, :, 11:].max()
    )


def test_cifars_records_are_a_label_and_three_planes(tmp_path):
    (folder := tmp_path / "cifar-10-batches-bin").mkdir()
    records = np.random.default_rng(0).integers(256, size=(120, 3073), dtype=np.uint8)
    records[:, 0] = np.arange(120) % 10
    for name, part in (
        ("data_batch_1", records[:50]),
        ("data_batch_2", records[50:100]),
        ("test_batch", records[100:]),
    ):
        part.tofile(folder / f"{name}.bin")
    (folder / "batches.meta.txt").write_text("\r\n".join("jihgfedcba") + "\n\n")
    data = ImageData.load(tmp_path)
    assert [len(part.labels) for part in (data.train, data.valid, data.test)] == [80, 20, 20]
    assert data.classes[data.test.labels[3]] == "g"
    assert data.test.pixels[3, 1, 2, 5] == records[103, 1 + 1024 + 2 * 32 + 5]
    (folder / "batches.meta.txt").write_text(
        "\n".join(["é", "è", "fire engine", *"gfedcba"]), "cp1252"
    )
    assert {"é", "è", "fire engine"} < set(ImageData.load(tmp_path).classes)
    (folder / "batches.meta.txt").write_text("cat\ndog\n")
    with pytest.raises(InputError, match="10 different names"):
        ImageData.load(folder)
    (folder / "batches.meta.txt").unlink()
    records[:50].ravel()[:-1].tofile(folder / "data_batch_1.bin")
    with pytest.raises(InputError, match=r"data_batch_1\.bin is cut short"):
        ImageData.load(folder)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"images": IMAGES, "labels": LABELS[1:]}, "60 images, but"),
        ({"images": IMAGES[:43], "labels": LABELS[:43]}, "class '2' has too few examples: 3"),
        ({"images": IMAGES, "labels": 0 * LABELS}, "two or more"),
        ({"images": IMAGES[:0], "labels": LABELS[:0]}, "two or more"),
        ({"images": IMAGES, "labels": LABELS / 2}, "hold 0.5"),
        ({"images": IMAGES, "labels": LABELS.astype(object)}, "not Python objects"),
        ({"images": IMAGES.reshape(60, -1), "labels": LABELS}, "height, width"),
        ({"images": np.where(IMAGES, IMAGES, np.nan), "labels": LABELS}, "NaN"),
        ({"images": IMAGES[:, :2, :2, 0], "labels": LABELS}, "2 by 2 pixels"),
        ({"pictures": IMAGES, "labels": LABELS}, "give the arrays images and labels"),
        ({"x": IMAGES, "y": LABELS, "x_test": IMAGES[:5] + 1, "y_test": [9] * 5}, "class '9'"),
        ({"x": IMAGES, "y": LABELS, "x_test": IMAGES / 255, "y_test": LABELS}, "make them alike"),
    ],
)
def test_bad_arrays_are_refused(arrays, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        from_npz(tmp_path, **arrays)


@pytest.mark.parametrize("length", [0, 90])
def test_an_unreadable_picture_is_named(tmp_path, length):
    file = write_folders(tmp_path) / "1/021.PNG"
    file.write_bytes(file.read_bytes()[:length])
    with pytest.raises(InputError, match=r"cannot read the image .*021\.PNG"):
        ImageData.load(tmp_path)


@pytest.mark.parametrize("shape", [(13, 8, 8), (8, 8, 13), (13, 20, 30), (20, 30, 13)])
def test_many_channels_are_found_at_either_end(shape):
    images = np.random.default_rng(0).random((60, *shape))
    assert ImageData.from_arrays(images, LABELS).shape[0] == 13


def test_parts_without_class_folders_are_not_taken_for_classes(tmp_path):
    write_folders(tmp_path / "parts", labels=["train", "test"] * 30)
    with pytest.raises(InputError, match="classes in its own"):
        ImageData.load(tmp_path / "parts")
    write_folders(tmp_path / "vehicles", labels=["train", "bus"] * 30)
    assert ImageData.load(tmp_path / "vehicles").classes == ["bus", "train"]


def test_too_many_pixels_are_refused_with_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("simnas.training.images.labelled._MOST_BYTES", 1000)
    with pytest.raises(InputError, match=r"fewer or smaller ones$"):
        from_npz(tmp_path, images=IMAGES, labels=LABELS)


def test_an_array_of_an_unknown_part_is_named(tmp_path):
    with pytest.warns(UserWarning, match="x_holdout .* is left out"):
        from_npz(tmp_path, x=IMAGES, y=LABELS, x_holdout=IMAGES, y_holdout=LABELS)
