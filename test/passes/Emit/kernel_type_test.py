# RUN: python %s
"""A kernel with one kind of core and cross-core flags gets a mixed type in every form, or it would hang."""

import tempfile
from pathlib import Path

import harness

TO_ALL = "pto.sync.set <PIPE_MTE3>, 3 {ffts_mode = 0 : i32}\npto.sync.wait <PIPE_MTE2>, 3\n"
SUBBLOCK = "%subblock = pto.get_subblock_idx\n"


def barrier(cores):
    return f"pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<{cores}>\n"


def kernel(**bodies):
    sections = "".join(f"pto.section.{core} {{\n{body}}}\n" for core, body in bodies.items())
    return f"func.func @meet() attributes {{pto.entry}} {{\n{sections}return\n}}\n"


def emit(source, form, *options):
    return harness.compile_kernel(source, "--emit", form, *options).passes()


def check_cpp(code):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "meet.cpp"
        path.write_text(code)
        return harness.check(path, "--blocks", 3, "--entry", "meet")


def test_vector_cores_alone_get_the_metadata():
    metadata = "PTO_SYNCALL_AIV_KERNEL_META(meet_kernel_mix_aiv);"
    for source in (kernel(vector=barrier("aiv_only")), kernel(vector=TO_ALL)):
        code = emit(source, "pto-cpp").stdout
        assert "dav-c220-vec\n" in code and metadata in code and "AICORE void meet_kernel_mix_aiv(" in code, code
        check_cpp(code).passes()
        check_cpp(code.replace(metadata, "")).fails("ffts", "no FFTS context", metadata)
        assert "__mix__(0, 1) void meet_kernel(" in emit(source, "ascendc").stdout
        for_ptoas = emit(source, "pto")
        for text in (for_ptoas.stdout, for_ptoas.stderr):
            assert "dav-c220-vec, after adding PTO_SYNCALL_AIV_KERNEL_META(meet);" in text, text


def test_cube_cores_alone_are_compiled_as_mixed():
    source = kernel(cube=barrier("aic_only"))
    code = emit(source, "pto-cpp").stdout
    assert "dav-c220\n" in code and "META" not in code, code
    check_cpp(code).passes()
    check_cpp(code.replace("dav-c220", "dav-c220-cube")).fails("ffts", "without the -cube")
    assert "__mix__(1, 0)" in emit(source, "ascendc").stdout
    assert "--cce-aicore-arch=dav-c220\n" in emit(source, "pto").stderr


def test_other_kernels_need_nothing():
    for source, target, architecture in (
        (kernel(vector=""), "a3", "dav-c220-vec"),
        (kernel(cube=""), "a3", "dav-c220-cube"),
        (kernel(vector=SUBBLOCK + barrier("aiv_only")), "a3", "dav-c220"),
        (kernel(vector=barrier("aiv_only")), "a5", "dav-c310-vec"),
        (kernel(cube=barrier("aic_only")), "a5", "dav-c310-cube"),
    ):
        code = emit(source, "pto-cpp", "--target", target).stdout
        assert architecture + "\n" in code and "META" not in code, code


def test_a_barrier_for_missing_cores_is_refused():
    for core, other, right in (("vector", "aic_only", "aiv_only"), ("cube", "aiv_only", "aic_only")):
        for wrong in ("mix", other):
            harness.compile_kernel(kernel(**{core: barrier(wrong)})).fails(
                None, "but the kernel has none", right, at="pto.syncall"
            )


def test_the_other_kind_of_core_does_not_signal():
    for cores, call in (("aiv_only", "SyncAll<true>"), ("aic_only", "CrossCoreSetFlag<0")):
        assert emit(kernel(cube=barrier(cores), vector=barrier(cores)), "ascendc").stdout.count(call) == 1


harness.run_tests(globals())
