"""Checks DLPack in both directions against NumPy. The argument is the library of bridge.rs."""

import ctypes
import platform
import sys
import unittest
import weakref

import numpy as np

UNUSED, USED = b"dltensor_versioned", b"used_dltensor_versioned"

python = ctypes.pythonapi
python.PyCapsule_New.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
python.PyCapsule_New.restype = ctypes.py_object
python.PyCapsule_GetPointer.argtypes = [ctypes.py_object, ctypes.c_char_p]
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_SetName.argtypes = [ctypes.py_object, ctypes.c_char_p]

bridge = ctypes.CDLL(sys.argv.pop(1))
bridge.run.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_char_p]
bridge.run.restype = ctypes.c_void_p


class Returned:
    """Offers a tensor from Rust to `np.from_dlpack`, which must take it."""

    def __init__(self, pointer: int) -> None:
        self.pointer = pointer

    def __dlpack__(self, **_options: object) -> object:
        return python.PyCapsule_New(self.pointer, UNUSED, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


def run(action: str, array: np.ndarray) -> tuple[np.ndarray, str]:
    """Gives the result, and the type that Rust saw the argument to have."""
    capsule = array.__dlpack__(max_version=(1, 0))
    pointer = python.PyCapsule_GetPointer(capsule, UNUSED)
    python.PyCapsule_SetName(capsule, USED)
    text = ctypes.create_string_buffer(1000)
    result = bridge.run(action.encode(), pointer, text)
    if result is None:
        raise ValueError(text.value.decode())
    return np.from_dlpack(Returned(result)), text.value.decode()


class Tensors(unittest.TestCase):
    def test_each_type_is_recognised_and_comes_back(self) -> None:
        names = {"bool": "i1", "complex64": "complex<f32>", "complex128": "complex<f64>"}
        names |= {f"int{bits}": f"si{bits}" for bits in (8, 16, 32, 64)}
        names |= {f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)}
        names |= {f"float{bits}": f"f{bits}" for bits in (16, 32, 64)}
        for dtype, name in names.items():
            array = np.arange(3).astype(dtype)
            back, seen = run("echo", array)
            self.assertEqual(seen, f"tensor<3x{name}>")
            np.testing.assert_array_equal(back, array, strict=True)

    def test_each_layout_is_read_and_comes_back_in_the_same_memory(self) -> None:
        cube = 2.0 ** np.arange(24).reshape(2, 3, 4)
        broadcast = np.broadcast_to(cube[0, 0], (5, 4))
        for array in cube, cube.T, cube[::-1, 1:, ::2], cube[1, 1, 1, ...], cube[:, :0], broadcast:
            self.assertEqual(run("sum", array)[0], array.sum())
            back, _ = run("echo", array)
            np.testing.assert_array_equal(back, array, strict=True)
            self.assertEqual(back.flags.writeable, array.flags.writeable)
            if array.size > 0:
                self.assertEqual(back.ctypes.data, array.ctypes.data)

    def test_an_array_lives_as_long_as_its_tensor(self) -> None:
        array = np.arange(3.0)
        alive = weakref.ref(array)
        back, _ = run("echo", array)
        del array
        self.assertIsNotNone(alive())
        del back
        self.assertIsNone(alive())

    def test_unaligned_elements_are_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "not aligned to 8 bytes"):
            run("echo", np.zeros(17, np.uint8)[1:].view(np.float64))


@unittest.skipUnless(platform.machine() == "x86_64", "the kernels were built for x86-64")
class Kernels(unittest.TestCase):
    def test_a_result_outlives_its_module(self) -> None:
        array = np.arange(6, dtype=np.float32).reshape(3, 2)
        np.testing.assert_array_equal(run("double", array)[0], 2 * array, strict=True)

    def test_a_kernel_writes_where_the_array_lies(self) -> None:
        array = np.zeros((3, 2), np.int32)
        column, _ = run("fill", array.T)
        np.testing.assert_array_equal(array, [[0, 0], [7, 7], [0, 0]])
        np.testing.assert_array_equal(column, np.array([7, 7], np.int32), strict=True)

    def test_a_read_only_array_is_read_but_never_written(self) -> None:
        array = np.array([[1, 2], [3, 4]], np.int32)
        array.flags.writeable = False
        self.assertEqual(run("pick", array[1])[0], 4)
        with self.assertRaisesRegex(ValueError, "argument 0: .* is read-only"):
            run("fill", array)
        np.testing.assert_array_equal(array, [[1, 2], [3, 4]])

    def test_another_type_is_named(self) -> None:
        with self.assertRaisesRegex(ValueError, "got tensor<1x2xf64>"):
            run("double", np.zeros((1, 2)))


if __name__ == "__main__":
    unittest.main()
