"""Rules for workspaces that keep kernels. docs/install.md shows their use."""

_COMMON_ATTRIBUTES = {
    "entry": attr.string(doc = "The kernel to take, if `src` has several."),
    "flags": attr.string_list(doc = "Further options for `sluice`."),
    "src": attr.label(allow_single_file = True, mandatory = True, doc = "The kernel's source."),
    "target": attr.string(doc = "The chip. The default is the module's, else a3."),
    "_sluice": attr.label(default = ":sluice", cfg = "exec", executable = True),
}

def _options(ctx, *names):
    return ["--%s=%s" % (name, getattr(ctx.attr, name)) for name in names if getattr(ctx.attr, name)] + ctx.attr.flags

def _kernel_impl(ctx):
    is_ir = ctx.attr.emit == "pto"
    suffixes = {"ascendc": [".asc", ".h"], "pto": [".pto"]}.get(ctx.attr.emit, [".cpp", ".h"])
    outputs = [ctx.actions.declare_file(ctx.label.name + suffix) for suffix in suffixes]
    ctx.actions.run(
        executable = ctx.executable._sluice,
        arguments = ["compile", ctx.file.src.path, "-o", outputs[0].path] + _options(ctx, "emit", "entry", "target") +
                    ([] if is_ir else ["--header", outputs[1].path]),
        inputs = [ctx.file.src],
        outputs = outputs,
        mnemonic = "SluiceCompile",
    )
    return DefaultInfo(files = depset(outputs))

sluice_kernel = rule(
    _kernel_impl,
    doc = "Compiles a kernel to NAME.cpp or NAME.asc and its launcher's NAME.h, or to NAME.pto.",
    attrs = _COMMON_ATTRIBUTES | {"emit": attr.string(doc = "As `sluice compile --emit`.")},
)

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _bindings(files_by_name):
    for name, label in files_by_name.items():
        if len(label.files.to_list()) != 1:
            fail("the argument '%s' needs exactly one .npy file" % name)
    return {name: label.files.to_list()[0] for name, label in files_by_name.items()}

def _test_impl(ctx):
    inputs, expected = _bindings(ctx.attr.inputs), _bindings(ctx.attr.expected)
    command = [ctx.executable._sluice.short_path, "run", ctx.file.src.short_path]
    command += _options(ctx, "entry", "target", "blocks", "atol", "rtol")
    command += ["%s=%s" % scalar for scalar in ctx.attr.scalars.items()]
    command += ["%s=%s" % (name, file.short_path) for name, file in inputs.items()]
    command += ["--expect=%s=%s" % (name, file.short_path) for name, file in expected.items()]
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, '#!/bin/sh\nexec %s "$@"\n' % " ".join([_quote(word) for word in command]), True)
    files = [ctx.executable._sluice, ctx.file.src] + inputs.values() + expected.values()
    return DefaultInfo(executable = script, runfiles = ctx.runfiles(files))

sluice_test = rule(
    _test_impl,
    doc = "Simulates a kernel. Fails on any fault, or if a buffer does not end as expected.",
    test = True,
    attrs = _COMMON_ATTRIBUTES | {
        "atol": attr.string(doc = "The absolute tolerance."),
        "blocks": attr.int(default = 1, doc = "How many blocks to launch."),
        "expected": attr.string_keyed_label_dict(allow_files = [".npy"], doc = "Buffers at the end, by argument."),
        "inputs": attr.string_keyed_label_dict(allow_files = [".npy"], doc = "Buffers at the start, by argument."),
        "rtol": attr.string(doc = "The relative tolerance."),
        "scalars": attr.string_dict(doc = "Numbers, by argument."),
    },
)
