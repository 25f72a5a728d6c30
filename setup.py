"""Lets pip run the CMake build. GNU Radio and the C++ libraries must be installed already."""

import os
import pathlib
import re
import sysconfig

from skbuild import setup

(version,) = re.findall(r"project\(\S+ VERSION (\S+)", pathlib.Path("CMakeLists.txt").read_text())
site_packages = os.path.relpath(sysconfig.get_path("platlib"), sysconfig.get_path("data"))

# Debian's scikit-build probes the compiler with a project that is too old for CMake 4.
os.environ.setdefault("CMAKE_POLICY_VERSION_MINIMUM", "3.5")

setup(
    name="gr-kernelsense",
    version=version,
    description="Spectrum sensing and change detection for GNU Radio",
    license="GPL-3.0-or-later",
    python_requires=">=3.10",
    install_requires=[
        "numpy",
        "scipy",
        "matplotlib",
        "soundfile",
        "tqdm",
        "jinja2",
        "charset-normalizer",
    ],
    packages=[],
    # Everything goes where `make install` would put it under the environment's prefix.
    cmake_args=["-DCMAKE_INSTALL_LIBDIR=lib", f"-DGR_PYTHON_DIR={site_packages}"],
)
