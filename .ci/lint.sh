# Sourced by ./run lint, after the build.
cd "$root"
mapfile -t cpp < <(find include lib python examples -name '*.h' -o -name '*.cc')
clang-format --dry-run --Werror "${cpp[@]}"
$python -m flake8 python tests examples benchmarks setup.py apps/kernelsense.in
# The installed copy would be mistaken for all of GNU Radio.
PYTHONPATH= $python -m mypy python/kernelsense apps/kernelsense.in
printf '%s\n' "${cpp[@]}" | grep '\.cc$' |
    xargs -P "$(nproc)" -n 2 clang-tidy --quiet -p "$build" --extra-arg=-w 2> >(grep -v 'generated\.$' >&2)
