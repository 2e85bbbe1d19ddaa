"""Small changes to a text. Most keep its syntax, so that they get past the parser to the verifiers and the passes."""

import re

EDGES = [0, 1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 255, 256, 1024, 4095, 4096, 65535, 65536, 10**6]
EXTREMES = [-1, -2, -16, -(2**31), -(2**63), 1 - 2**63, 2**24, 2**30, 2**31 - 1, 2**31, 2**32, 2**40, 2**62, 2**63 - 1]
NUMBER = r"(?:(?<![\w%.#!@-])-?|(?<=[\d?]x))\d+"
INTEGER_OPS = "addi subi muli divui divsi remui remsi ceildivsi ceildivui floordivsi shli shrui minsi maxui andi xori"
TYPE = r"[!\w.]+(?:<(?:[^<>]|<[^<>]*>)*>)?"
#: A word of a family may stand for any other.
FAMILIES = [
    "f16 bf16 f32 f64 i1 i4 i8 i16 i32 i64 i128 ui8 ui16 ui32 si32 index f8E4M3FN",
    "vec mat left right acc bias scaling gm",
    "row_major col_major none_box",
    "Produce Consume",
    "cube vector",
    "rows cols",
    "true false",
    "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_FIX PIPE_ALL",
    "EVENT_ID0 EVENT_ID1 EVENT_ID7",
    INTEGER_OPS,
    "eq ne slt sle sgt uge ult",
]
#: Patterns, of which a match may stand for any other in the same text or in another.
PARTS = [
    r"%[\w.#]+",
    r"@\w+",
    r"!\w+\b(?!\.)",
    r"![\w.]+<[^<>\n]*>",
    r"\b(?:pto|objectfifo|arith|scf|ascendc)\.[\w.]+(?= )",
    r"\{[^{}\n]*\}",
    r"\[[^\[\]\n]*\]",
    r"\([^()\n]*\)",
    r"[\w.]+ ?= ?[^,{}<>\n]+(?=[,}>])",
    r'"[^"\n]*"',
    r"\w+|\S",
]
ATTRIBUTE_VALUES = [
    '"text"',
    "unit",
    "-1",
    "1.5",
    "true",
    "[]",
    "[1]",
    "{}",
    "i32",
    "@missing",
    "array<i32>",
    "1 : i128",
]


def number(rng):
    return rng.choice(rng.choice([EDGES, EXTREMES]))


def _replace(rng, text, pattern, change):
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    match = rng.choice(matches)
    return text[: match.start()] + str(change(match)) + text[match.end() :]


def _one_number(rng, text, other):
    return _replace(rng, text, NUMBER, lambda old: rng.choice([number(rng), int(old[0]) + 1, int(old[0]) * 2]))


def _every_use_of_a_number(rng, text, other):
    old, new = rng.choice(re.findall(NUMBER, text) or ["0"]), rng.choice([number(rng), number(rng), "?"])
    return re.sub(NUMBER, lambda match: str(new) if match[0] == old else match[0], text)


def _word_of_a_family(rng, text, other):
    words = rng.choice(FAMILIES).split()
    before, new = r"(?:\b|(?<=[\d?]x))", rng.choice(words)
    pattern = before + rf"(?:{'|'.join(words)})\b"
    if rng.random() < 0.6:
        return _replace(rng, text, pattern, lambda _: new)
    return re.sub(before + rng.choice(re.findall(pattern, text) or words) + r"\b", new, text)


def _similar_part(rng, text, other):
    pattern = rng.choice(PARTS)
    choices = re.findall(pattern, rng.choice([text, text, other])) or [""]
    return _replace(rng, text, pattern, lambda old: rng.choice([*rng.choices(choices, k=6), "", f"{old[0]}, {old[0]}"]))


def _constant(rng, text, other):
    return _replace(rng, text, r"(?<=arith\.constant )-?\d+\b(?!\.)", lambda _: number(rng))


def _one_use_of_a_scalar(rng, text, other):
    """Most constants are also sizes that types repeat, so a new value for all their uses is refused early."""
    types = dict(re.findall(r"(%\w+)(?: = arith\..* (?::|to)|:) (index|i\d+)\b(?! to)", text))
    uses = [use for use in re.finditer(r"(?<!for )%\w+\b(?! =|:|#)", text) if use[0] in types]
    if not uses:
        return text
    use, name = rng.choice(uses), f"%odd{len(text)}"
    line = text.rfind("\n", 0, use.start()) + 1
    definition = f"  {name} = arith.constant {number(rng)} : {types[use[0]]}\n"
    if rng.random() < 0.3:
        operation = rng.choice(INTEGER_OPS.split())
        definition = definition.replace(name, f"{name}_") + f"  {name} = arith.{operation} {use[0]}, {name}_"
        definition += f" : {types[use[0]]}\n"
    return text[:line] + definition + text[line : use.start()] + name + text[use.end() :]


def _option(rng, text, other):
    """Sets a number that steers the passes."""
    value = rng.choice([number(rng), rng.randrange(17), rng.randrange(5)])
    fifo_option = rng.choice(["repeat", "batch", "producer_depth", "consumer_depth"])
    pattern, new = rng.choice(
        [
            (r"(?<=-> )(cube|vector|gm)( depth \d+)?", rf"\1 depth {value}"),
            (r"(create [^{:\n]*)(\{.*\} )?:", rf"\1{{{fifo_option} = {value}}} :"),
            (r"(create [^{:\n]*)(\{.*\} )?:", rf"\1{{initial = {[1.0] * (value % 18)}}} :"),
            (r"(create [^{:\n]*)(\{.*\} )?:", rf'\1{{transport = "{rng.choice(["pipe", "direct", "flags"])}"}} :'),
            (r"(release .*, )\d+", rf"\g<1>{value}"),
            (r"(?m)^( +\})$", rf"\1 {{objectfifo.lag = {value}}}"),
            (r"(: index)(?=[,)])", rf"\1 {{objectfifo.multiple_of = {value}}}"),
            (r"(%\w+ = pto.alloc_tile)( addr = %\w+)?", rf"%at = arith.constant {value * 32} : i64\n\1 addr = %at"),
            (r"(\w = )\d+", rf"\g<1>{value}"),
        ]
    )
    return _replace(rng, text, pattern, lambda old: old.expand(new))


def _operand(rng, text, other):
    """Takes a value that is defined above, on a line that ends with the same type."""
    lines = text.split("\n")
    at = rng.randrange(len(lines))
    types = dict(re.findall(r"(?m)(%\w+) = .* (\S+)$", "\n".join(lines[:at])))

    def change(old):
        return rng.choice([name for name in types if types[name] == types.get(old[0])] or [old[0]])

    lines[at] = _replace(rng, lines[at], r"%\w+\b(?! =|:)", change)
    return "\n".join(lines)


def _typed_operand(rng, text, other):
    """Drops, adds or replaces an operand together with its type, in the generic form or after `ins` and `outs`."""
    lists = list(re.finditer(r'(?:"|ins|outs)\((%[^:()]*?)(?:\)[^\n(]* : \(| : )([^()\n]*)\)', text))
    typed = [(found, [*zip(found[1].split(", "), re.findall(TYPE, found[2]), strict=False)]) for found in lists]
    if not any(operands for _, operands in typed):
        return text
    at = rng.choice([at for at, (_, operands) in enumerate(typed) if operands])
    found, operands = typed[at]
    earlier = [operand for _, operands in typed[max(0, at - 8) : at + 1] for operand in operands]
    place = rng.randrange(len(operands) + 1)
    operands[place : place + rng.choice([0, 1, 1, 1])] = rng.choices(earlier, k=rng.choice([0, 1, 1, 1]))
    names, types = (", ".join(operand[part] for operand in operands) for part in (0, 1))
    return text[: found.start(1)] + names + text[found.end(1) : found.start(2)] + types + text[found.end(2) :]


def _attribute(rng, text, other):
    name = rng.choice(re.findall(r"[{,] ?([\w.]+)(?= =|[,}])", text + other) or ["pto.entry"])
    entry = f"{name} = {rng.choice([number(rng), rng.choice(ATTRIBUTE_VALUES)])}"
    if rng.random() < 0.5:
        return _replace(rng, text, r"\{[^{}\n]+\}", lambda _: f"{{{entry}}}")
    return _replace(rng, text, r"(?m)(?<=[})])$|(?<=alloc_tile)|(?= : !)", lambda _: f" {{{entry}}}")


def _statement(rng, lines):
    """The range of a line, with the region that it opens. Most that define a value are needed where they are."""
    free = [at for at, line in enumerate(lines) if re.match(r" +[a-z]", line)]
    start = end = rng.choice(free if free and rng.random() < 0.8 else range(len(lines)))
    depth = 0
    while end < len(lines) and (end == start or depth > 0):
        depth += lines[end].count("{") - lines[end].count("}")
        end += 1
    return slice(start, end)


def _statements(rng, text, other):
    lines = text.split("\n")
    place = _statement(rng, lines)
    taken = lines[place]
    match rng.choice(["delete", "repeat", "move", "copy", "unwrap", "loop", "branch"]):
        case "delete":
            del lines[place]
        case "repeat":
            lines[place] = taken * rng.choice([2, 2, 3, 20])
        case "move" | "copy" as action:
            if action == "move":
                del lines[place]
            to = max(0, place.start + round(rng.gauss(0, 8)))
            lines[to:to] = taken
        case "unwrap":
            lines[place] = taken[1:-1]
        case "loop":
            bounds = [f"%{name} = arith.constant {rng.choice([1, number(rng)])} : index" for name in ("lo", "hi", "by")]
            lines[place] = [*bounds, "scf.for %trip = %lo to %hi step %by {", *taken, "}"]
        case "branch":
            lines[place] = [f"%is = arith.constant {rng.choice(['true', 'false'])}", "scf.if %is {", *taken, "}"]
    return "\n".join(lines)


#: With their weights.
CHANGES = {
    _one_number: 3,
    _every_use_of_a_number: 2,
    _constant: 2,
    _one_use_of_a_scalar: 6,
    _option: 4,
    _word_of_a_family: 3,
    _similar_part: 2,
    _operand: 4,
    _typed_operand: 4,
    _attribute: 2,
    _statements: 5,
}


def damage_text(rng, text, other):
    """`other` is a text of the same kind, from which parts may be taken."""
    for change in rng.choices(list(CHANGES), list(CHANGES.values()), k=rng.choice([1, 1, 1, 2, 2, 3])):
        text = change(rng, text, other)
    return text


def damage_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        new = rng.choice([b"", rng.randbytes(1), b"\xff" * 4, b"\0", bytes([rng.choice(b"\"'\\(){}[]<>#R;,\n")])])
        data[at : at + rng.choice([0, 1, 1, 1, 4, len(data)])] = new
    return bytes(data)
