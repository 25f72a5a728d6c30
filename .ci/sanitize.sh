# Sourced by ./run sanitize. Arguments: "address" or "thread" (default: both), then pytest's.
kinds=(address thread)
if (($#)); then
    kinds=("$1")
    shift
fi
for kind in "${kinds[@]}"; do
    flags="-fsanitize=$kind -O1 -g1 -D_GLIBCXX_ASSERTIONS"
    # Eigen loads a complex float as a double, which the check of alignment objects to.
    [[ $kind == thread ]] ||
        flags+=" -fsanitize=undefined -fno-sanitize=alignment -fno-sanitize-recover=undefined"
    build=$root/build-$kind prefix=$root/build-$kind/prefix
    build -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags"
    cmake --build "$build" --parallel "$(nproc)" --target qa_kernelsense >&2
    (
        export PATH=$prefix/bin:$PATH PYTHONPATH=$prefix/python:$PYTHONPATH
        # The interpreter never frees everything, and deep traces of each allocation are slow.
        export ASAN_OPTIONS=detect_leaks=0:malloc_context_size=4
        # GNU Radio is not instrumented, so only races within this module can be judged.
        export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1 suppressions=$root/.ci/tsan.supp"
        "$build/lib/qa/qa_kernelsense"
        # Python is not built with the sanitizer, so its runtime must be loaded first.
        runtime="$(g++ -print-file-name=lib${kind:0:1}san.so) $(g++ -print-file-name=libstdc++.so)"
        tests=("$root/tests")
        # The thread sanitizer has nothing to say of the tests that start no thread.
        [[ $kind == address ]] ||
            tests=("$root"/tests/test_{sensing_blocks,block_state,many_machines,same_results}.py)
        (($# == 0)) || tests=("$@")
        LD_PRELOAD=$runtime $python -m pytest -c "$root/setup.cfg" -p no:cacheprovider \
            -n auto -m "not (long or repetitive or unsanitized)" "${tests[@]}"
    )
done
