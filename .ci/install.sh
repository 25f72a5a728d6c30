# Sourced by ./run test-install. Installs the last commit in each way that is named, into a
# temporary folder, and tries it there as a user would.
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT
cd "$away"
url=file://$root
export CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)

# Arguments: the prefix, the folder of its Python packages, and any command to run them under.
try_installed() (
    unset PYTHONPATH
    export GRC_BLOCKS_PATH=$1/share/gnuradio/grc/blocks
    cd "$(mktemp -d -p "$away")"
    PYTHONPATH=$2 "${@:3}" grcc "$1/share/gnuradio/examples/kernelsense/sense_simulated.grc"
    test -s sense_simulated.py # grcc exits with 0 even if it does not know the blocks
    "${@:3}" "$1/bin/kernelsense" demo
    "${@:3}" cmake -S "$1/share/gnuradio/examples/kernelsense/cpp" -B cpp -DCMAKE_PREFIX_PATH="$1"
    "${@:3}" cmake --build cpp
    [[ $(cpp/find_tone | xargs) == "absent present" ]]
)

with_make() {
    install "${to_run[@]}" git make
    git clone -q "$url" make
    cmake -S make -B make/build -DCMAKE_INSTALL_PREFIX="$away/prefix"
    make -C make/build -j "$(nproc)" install
    mv make moved # nothing may lead back to the sources
    try_installed "$away/prefix" "$(echo "$away"/prefix/lib/python3*/*-packages)"
}

with_pip() {
    install "${to_run[@]}" git python3-venv python3-wheel python3-skbuild
    $python -m venv --system-site-packages venv
    PYTHONPATH= venv/bin/pip install --no-build-isolation --no-deps "git+$url"
    try_installed "$away/venv" "$(echo "$away"/venv/lib/python3*/site-packages)"
}

with_deb() {
    install "${to_run[@]}" git build-essential debhelper dh-python fakeroot
    git clone -q "$url" deb
    (cd deb && PYTHONPATH= dpkg-buildpackage --build=binary --no-sign)
    mkdir -p "$build"
    cp gr-kernelsense_*.deb "$build"
    dpkg-deb --extract gr-kernelsense_*.deb unpacked
    try_installed "$away/unpacked/usr" "$away/unpacked/usr/lib/python3/dist-packages" \
        env LD_LIBRARY_PATH="$(echo "$away"/unpacked/usr/lib/*-linux-*)"
    echo "run: the package is $(echo "$build"/gr-kernelsense_*.deb)"
}

with_conda() {
    install git espeak-ng
    git clone -q "$url" conda
    micromamba create --yes --quiet --prefix "$away/env" --file conda/environment.yml
    local inside=(env -u PYTHONPATH -u GRC_BLOCKS_PATH micromamba run --prefix "$away/env")
    "${inside[@]}" cmake -S conda -B conda/build -G Ninja -DCMAKE_INSTALL_PREFIX="$away/env" \
        -DENABLE_TESTING=ON
    "${inside[@]}" cmake --build conda/build --target install
    "${inside[@]}" ctest --test-dir conda/build --output-on-failure
    "${inside[@]}" python -m pytest -c "$root/setup.cfg" -p no:cacheprovider -n auto "$root/tests"
    try_installed "$away/env" "" "${inside[@]}"
}

# Only the SIMD code differs between processors.
with_arm() {
    install libhwy-dev libfmt-dev g++-aarch64-linux-gnu
    aarch64-linux-gnu-g++ -std=c++17 -O2 -Wall -Wextra -Werror -c -I "$root/include" \
        -I "$root/lib" -idirafter /usr/include "$root"/lib/kernels/simd_*.cc
    aarch64-linux-gnu-objdump --disassemble simd_gram.o | grep -c 'fmla.*4s' # NEON's multiply-add
}

(($#)) || set -- make pip deb conda arm
for way; do
    [[ $(type -t "with_$way") == function ]] || usage 2
    "with_$way"
    echo "run: $way passed"
done
