#!/usr/bin/env bash
# Uses the public rules from a second workspace, through a git URL, exactly as docs/install.md shows them.
# This starts a Bazel of its own, so .ci/run calls it instead of `bazel test`.
set -euo pipefail

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
python=$("$root/scripts/environment.sh" "$root/environment.yml")/bin/python
scratch=$(mktemp -d)
mkdir "$scratch/sluice" "$scratch/user"
bazel() { "$root/bazelw" --output_base="$scratch/output" "$@"; }
trap 'bazel clean --expunge; rm -rf "$scratch"' EXIT

git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -T - -c | tar -C "$scratch/sluice" -x
git -C "$scratch/sluice" init --quiet --initial-branch=main
git -C "$scratch/sluice" add --all
git -C "$scratch/sluice" -c user.name=test -c user.email=test@localhost commit --quiet --message=test

cd "$scratch/user"
for file in WORKSPACE BUILD.bazel; do
  sed -n "/^# $file\$/,/^\`\`\`/{/^\`\`\`/d;s,/path/to,$scratch,;p}" "$root/docs/install.md" >"$file"
done
# Without LLVM_CONFIG the toolchain has to find itself, as under a user's own Bazel. -O0 only saves time.
cat >.bazelrc <<END
common --noenable_bzlmod --experimental_repository_disable_download --repo_env=LLVM_CONFIG=
build --host_copt=-O0 --test_output=errors
# The toolchain may lie under /tmp.
build --noincompatible_sandbox_hermetic_tmp
END
cp "$root/examples/matmul_bias_relu.mlir" .
"$python" - <<END
import numpy as np

random = np.random.default_rng(0)
a, b = (random.uniform(-1, 1, shape).astype("f2") for shape in [(256, 128), (128, 128)])
bias = random.uniform(-1, 1, 128).astype("f4")
out = np.maximum(a.astype("f4") @ b.astype("f4") + bias, 0)
for name, array in dict(a=a, b=b, bias=bias, out=out, wrong=out + 1).items():
    np.save(name, array)
END

bazel test //...
grep -q TMATMUL bazel-bin/matmul.cpp
grep -q 'extern "C"' bazel-bin/matmul.h
grep -q Mmad bazel-bin/matmul_in_ascendc.asc
grep -q pto.tmatmul bazel-bin/matmul_for_ptoas.pto

mv wrong.npy out.npy
status=0
bazel test //... &>/dev/null || status=$?
# Wrong data must fail. 3 is Bazel's status for a good build with a failed test.
((status == 3))
