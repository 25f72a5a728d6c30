# Sourced by ./run lint, after the build.
cd "$root"
mapfile -t cpp < <(find include lib python examples -name '*.h' -o -name '*.cc')
clang-format-22 --dry-run --Werror "${cpp[@]}"
$python -m flake8 python tests examples benchmarks setup.py apps/kernelsense.in
# The installed copy would be mistaken for all of GNU Radio.
PYTHONPATH= $python -m mypy python/kernelsense apps/kernelsense.in

# It reads what the compiler does, which is mostly one file for each folder.
{
    $python -c 'import json, sys; print(*(c["file"] for c in json.load(sys.stdin)))' <"$build/compile_commands.json"
    find examples -name '*.cc'
} |
    xargs -P "$(nproc)" -n 1 clang-tidy-22 --quiet -p "$build" --config-file=.clang-tidy --extra-arg=-w \
        2> >(grep -v 'generated\.$' >&2)
