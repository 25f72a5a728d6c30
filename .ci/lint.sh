# Sourced by ./run lint, after the build.
cd "$root"
mapfile -t cpp < <(find include lib python examples -name '*.h' -o -name '*.cc')
clang-format --dry-run --Werror "${cpp[@]}"
$python -m flake8 python tests examples benchmarks setup.py apps/kernelsense.in
# The installed copy would be mistaken for all of GNU Radio.
PYTHONPATH= $python -m mypy python/kernelsense apps/kernelsense.in

# Most of clang-tidy's time goes on Eigen's headers, so it reads a folder's files as one. Their
# private names must therefore differ. Highway's files include themselves, and so go singly.
tidy() {
    local first=$1 other includes=()
    for other in "${@:2}"; do includes+=(--extra-arg=-include "--extra-arg=$root/$other"); done
    clang-tidy --quiet -p "$build" --extra-arg=-w "${includes[@]}" "$first"
}
export -f tidy
export root build
{
    find lib/simd lib/qa examples -name '*.cc'
    find lib python -name '*.cc' ! -path 'lib/simd/*' ! -path 'lib/qa/*' -printf '%h\n' | sort -u |
        while read -r folder; do echo "$folder"/*.cc; done
} | xargs -P "$(nproc)" -L 1 bash -c 'tidy "$@"' tidy 2> >(grep -v 'generated\.$' >&2)
