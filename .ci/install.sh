# Sourced by ./run test-install. Installs the last commit in each way that is named, into a
# temporary folder, and tries it there as a user would.
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT
export URL=file://$root CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)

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

# Runs the commands under one heading of the manual.
follow_manual() {
    sed -n "/^## With $1/,/^\`\`\`\$/p" "$root/docs/installing.md" | sed '1,/^```console/d; $d' |
        env -u PYTHONPATH -u GRC_BLOCKS_PATH bash -ex
}

with_make() {
    install "${to_run[@]}" git make
    follow_manual make
    mv gr-kernelsense moved # nothing may lead back to the sources
    try_installed "$PREFIX" "$(echo "$PREFIX"/lib/python3*/site-packages)"
}

with_pip() {
    install "${to_run[@]}" git python3-venv python3-wheel python3-skbuild
    follow_manual pip
    try_installed "$PREFIX" "$(echo "$PREFIX"/lib/python3*/site-packages)"
}

with_deb() {
    install "${to_run[@]}" git build-essential debhelper dh-python
    follow_manual deb
    mkdir -p "$build"
    cp -v gr-kernelsense_*.deb "$build"
    dpkg-deb --extract gr-kernelsense_*.deb "$PREFIX"
    try_installed "$PREFIX/usr" "$PREFIX/usr/lib/python3/dist-packages" \
        env LD_LIBRARY_PATH="$(echo "$PREFIX"/usr/lib/*-linux-*)"
}

with_conda() {
    install git espeak-ng
    follow_manual conda
    local inside=(env -u PYTHONPATH -u GRC_BLOCKS_PATH micromamba run --prefix "$PREFIX")
    "${inside[@]}" ctest --test-dir gr-kernelsense/build --output-on-failure
    "${inside[@]}" python -m pytest -c "$root/setup.cfg" -p no:cacheprovider -n auto "$root/tests"
    try_installed "$PREFIX" "" "${inside[@]}"
}

# Only the SIMD code differs between processors.
with_arm() {
    install libhwy-dev libfmt-dev g++-aarch64-linux-gnu
    aarch64-linux-gnu-g++ -std=c++23 -O2 -Wall -Wextra -Werror -c -I "$root/include" \
        -I "$root/lib" -idirafter /usr/include "$root"/lib/simd/simd_*.cc
    aarch64-linux-gnu-objdump --disassemble simd_gram.o | grep -c 'fmla.*4s' # NEON's multiply-add
}

(($#)) || set -- make pip deb conda arm
for way; do
    [[ $(type -t "with_$way") == function ]] || usage 2
    cd "$(mktemp -d -p "$away")"
    export PREFIX=$PWD/prefix
    "with_$way"
    echo "run: $way passed"
done
