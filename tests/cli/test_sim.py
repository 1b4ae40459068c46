"""hawk sim: files in and out, profiles, and black boxes."""

import os
import subprocess

import ml_dtypes
import numpy as np
import pytest
from harness import HAWK

# 1 - 1 + 2^-25, which Hopper keeps and Ampere cuts off.
TELLING_LINE = "3f80 bf80 3300 3f80 3f80 3f80 00000000\n"
KEPT, CUT = "33000000", "00000000"
PROFILE = """\
name = "lab card"  # Ampere, but with one more bit

[bf16.fp32]
group = 8
fraction_bits = 25
"""
CONSTANTS = """\
CUSTOM_ZERO_EXPONENT = -133
CUSTOM_SIGNIFICAND_WIDTH = 26
CUSTOM_ACCUMULATOR_GROUP_SIZE = 17
"""
PRODUCT = ["sim", "matmul", "a.npy", "b.npy", "-o", "d.npy"]


def dot(ws, text, *args, **options):
    with ws.write("lines", text).open() as lines:
        return ws.run("sim", "dot", *args, stdin=lines, **options)


def answer(ws, *args, **options):
    outcome = dot(ws, TELLING_LINE, "--input", "bf16", *args, **options)
    assert outcome.status == 0, outcome.err
    return outcome.out.strip()


def save(ws, **arrays):
    for name, array in arrays.items():
        np.save(ws.dir / f"{name}.npy", array)


def normal(*shape, dtype=ml_dtypes.bfloat16):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def product(ws, *args, gpu="h100", **arrays):
    save(ws, **arrays)
    ws.ok(*PRODUCT[:4], *(["c.npy"] if "c" in arrays else []), *PRODUCT[4:], "--gpu", gpu, *args)
    return np.load(ws.dir / "d.npy")


def simulated(gpu, *more):
    return ["--", HAWK, "sim", "dot", "--gpu", gpu, "--input={input}", "--output={output}", *more]


def test_gpus_are_chosen_by_generation_product_or_arch(ws):
    names = {
        "volta": ["V100", "sm_70"],
        "turing": ["t4", "7.5"],
        "ampere": ["a100", "a2", "sm_86", "NVIDIA A100-SXM4-80GB"],
        "ada": ["Ada", "l40s", "RTX 1000 Ada", "rtx4090"],
        "hopper": ["h100", "h200", "sm_90", "sm_90a"],
        "blackwell": ["b200", "sm_100"],
        "blackwell-rtx": ["RTX 5090", "blackwell_rtx"],
        "cdna1": ["mi100", "CDNA 1"],
        "cdna2": ["mi250", "gfx90a:xnack-"],
        "cdna3": ["MI300X", "gfx942"],
        "rdna3": ["RX 7900", "gfx1100"],
        "rdna4": ["gfx1201"],
    }
    listed = {each["name"]: each for each in ws.ok("sim", "profiles").json["profiles"]}
    assert list(listed) == list(names)
    for name, spellings in names.items():
        for spelling in spellings:
            assert ws.ok("sim", "profiles", spelling).json["profiles"] == [listed[name]]
    evidence = {name: {mode["evidence"] for mode in listed[name]["modes"]} for name in names}
    measured = [name for name in names if "hardware" in evidence[name]]
    assert set(names) - set(measured) == {"turing", "cdna1", "cdna2"}
    assert evidence["hopper"] == {"hardware", "paper", "model"}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--gpu hoper --input bf16", "did you mean 'hopper'"),
        ("--gpu p100 --input fp16", "no tensor-core profile for 'p100', which is sm_60"),
        ("--gpu v100 --input bf16", "volta does not multiply bf16 to fp32; it has fp16 to fp32"),
        ("--gpu mi300 --input e4m3", "e4m3fnuz to fp32"),
        ("--gpu a100 --input bf16 --instruction wgmma", "ampere has no instruction 'wgmma'"),
        ("--gpu h100 --input e4m3 --instruction wmma", "only by wgmma, mmasync"),
        ("--gpu h100 --input e4m3-e2m1", "hopper does not multiply e4m3 by e2m1"),
        ("--gpu h100 --input e4m3 --scales ue8m0", "with ue8m0 scales for each 32"),
        ("--gpu h100 --input bf61", "did you mean 'bf16'"),
        ("--input bf16", "tensorcore.profile"),
    ],
)
def test_a_bad_choice_is_explained(ws, args, cause):
    assert cause in ws.fails(2, "usage", "sim", "dot", *args.split())["message"]


def test_dot_answers_lines_however_they_were_saved(ws):
    assert (answer(ws, "--gpu", "h100"), answer(ws, "--gpu", "a100")) == (KEPT, CUT)
    text = "\ufeff# a, b and c\r\n\r\n0x3F80\t4000  0\r" + TELLING_LINE.strip()
    assert dot(ws, text, "--gpu=h100", "--input=bf16").out.split() == ["40000000", KEPT]
    assert dot(ws, text, "--gpu=h100", "--input=bf16", "--json").json["d"] == ["40000000", KEPT]
    # 256 - 256 + 2^-9: wgmma keeps 13 bits, and mma.sync 25.
    fp8 = "78 f8 01 38 38 38 0000", "--gpu=h100", "--input=e4m3", "--output=fp16"
    assert dot(ws, *fp8).out == dot(ws, *fp8, "--instruction=wgmma").out == "0000\n"
    assert dot(ws, *fp8, "--instruction=mma.sync").out == "1800\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [("3f80 3f80", "there are 2"), ("1.0 3f80 0", "'1.0' is no bf16"), ("3f800000 0 0", "4 hex")],
)
def test_dot_names_a_bad_line_and_keeps_the_answers_before_it(ws, line, cause):
    outcome = dot(ws, TELLING_LINE + line, "--gpu=h100", "--input=bf16")
    assert (outcome.status, outcome.out) == (2, KEPT + "\n")
    assert "line 2: " in outcome.err
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("args", "line", "d"),
    [
        ("--gpu mi300x --input e4m3fnuz-e5m2fnuz --instruction mfma", "40 44 0", "40000000"),
        ("--gpu rdna4 --input e4m3-e5m2 --instruction wmma64", "38 40 0", "40000000"),
        (
            "--gpu rdna3 --input int8 --output int32 --instruction wmmaclamp",
            "80 7f 80000001",
            "80000000",
        ),
        ("--gpu a100 --input uint8-int8", "ff ff 0", "ffffff01"),
        ("--gpu b200 --input e2m1 --scales ue4m3", "7 2 0 ; 40 30", "40c00000"),
        ("--gpu b200 --input e4m3-e2m1 --scales ue8m0", "38 7 0; 81 7f", "41c00000"),
        (
            "--gpu a100 --input fp64",
            "3ff0000000000001 3ff0000000000001 bff0000000000002",
            "3970000000000000",
        ),
    ],
)
def test_dot_takes_pairs_scales_integers_and_doubles(ws, args, line, d):
    assert dot(ws, line, *args.split()).out == d + "\n"


def test_dot_answers_before_its_input_ends(ws):
    args = "sim", "dot", "--gpu=h100", "--input=bf16"
    with ws.start(*args, stdin=subprocess.PIPE, text=True) as process:
        print(TELLING_LINE, file=process.stdin, flush=True)
        assert process.stdout.readline() == KEPT + "\n"


def test_a_profile_is_a_file(ws):
    for encoding, ending in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]:
        ws.write("card.toml", PROFILE.replace("\n", ending).encode(encoding))
        assert answer(ws, "--gpu", "card.toml") == KEPT
    for name in ("blackwell", "cdna2", "cdna3", "rdna3", "rdna4"):
        ws.write("copy.toml", ws.run("sim", "profiles", name).out)
        copy, original = (ws.ok("sim", "profiles", each) for each in ("copy.toml", name))
        assert copy.json["profiles"][0]["modes"] == original.json["profiles"][0]["modes"]


def test_hawkeyes_constants_give_hopper(ws):
    ws.write("card.toml", CONSTANTS + "[e4m3.fp32]\n" + CONSTANTS.replace("26", "14"))
    bf16, fp16, e4m3 = ws.ok("sim", "profiles", "card.toml").json["profiles"][0]["modes"]
    hopper = ws.ok("sim", "profiles", "h100").json["profiles"][0]["modes"]
    assert {**bf16, "evidence": "hardware"} in hopper
    assert fp16 == {**bf16, "input": "fp16"}
    assert (e4m3["fraction_bits"], e4m3["result_bits"]) == (13, 13)


def test_the_setting_chooses_where_no_gpu_is_named(ws):
    ws.write("gpus/card.toml", PROFILE)
    ws.write("hawk.toml", '[tensorcore]\nprofile = "gpus/card.toml"')
    assert answer(ws, cwd=ws.dir / "gpus") == KEPT
    ws.env["HAWK_TENSORCORE_PROFILE"] = "a100"
    assert (answer(ws), answer(ws, "--gpu=h100")) == (CUT, KEPT)
    ws.env["HAWK_TENSORCORE_PROFILE"] = "z9"
    error = ws.fails(2, "setting", "sim", "dot", "--input=bf16")
    assert "HAWK_TENSORCORE_PROFILE" in error["message"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("group =", "gruop =", "card.toml:4: unknown key 'gruop'; did you mean 'group'"),
        ("= 8", "= 0", "group is 0, and must be from 1 to 64"),
        ("= 8", "= 8.5", "card.toml:4: 'group' takes a small whole number"),
        ("fraction_bits = 25", "", "'fraction_bits' (or CUSTOM_SIGNIFICAND_WIDTH) is missing"),
        ("= 25", "= 25\nrounding = 'up'", "must be one of rz, rne"),
        ("= 25", "= 25\nscheme = 'exact'", "the scheme exact has no 'fraction_bits'"),
        ("= 25", "= 25\nCUSTOM_SIGNIFICAND_WIDTH = 26", "sets what card.toml:5 has set"),
        ("bf16.fp32", "bf16", "[bf16] is no mode"),
        ("bf16.fp32", "bf16.bf16", "must be fp32 or fp16"),
        ("[bf16.fp32]", "[bf16.fp32", "card.toml:3"),
        ("[bf16", "[(bf16", "card.toml:3"),
        ("[bf16.fp32]", "", "outside a table"),
        (PROFILE, "", "has no mode"),
    ],
)
def test_a_damaged_profile_is_explained(ws, old, new, cause):
    ws.write("card.toml", PROFILE.replace(old, new))
    assert cause in ws.fails(2, "input", "sim", "profiles", "card.toml")["message"]


@pytest.mark.parametrize(
    ("gpu", "dtype", "args"),
    [
        ("v100", np.float16, ["--output=fp16"]),
        ("a100", np.float32, []),
        ("mi250", ml_dtypes.bfloat16, []),
        ("b200", ml_dtypes.float8_e5m2, []),
        ("l40s", ml_dtypes.float8_e4m3fn, ["--input=e4m3"]),
        ("mi300", ml_dtypes.float8_e4m3fnuz, ["--input=e4m3fnuz"]),
    ],
)
def test_small_whole_numbers_give_numpys_product(ws, gpu, dtype, args):
    a, b, c = (normal(*shape, dtype=float).round() for shape in [(2, 1, 5, 37), (3, 37, 4), (4,)])
    d = product(ws, *args, gpu=gpu, a=a.astype(dtype), b=b.astype(dtype), c=c)
    assert d.dtype == (np.float16 if gpu == "v100" else np.float32)
    assert np.array_equal(d, a @ b + c)


def test_any_layout_of_the_same_values_gives_the_same_bits(ws):
    a, b = normal(2, 19, 40), normal(40, 21)
    expected = product(ws, "--reference", a=a, b=b).tobytes()
    assert product(ws, gpu="a100").tobytes() != expected
    assert product(ws, "-j2", a=np.asfortranarray(a), b=np.asfortranarray(b)).tobytes() == expected
    wide = np.asfortranarray(a.astype(np.float64).astype(">f8"))
    assert product(ws, "--input=bf16", a=wide, b=b.view(np.int16)).tobytes() == expected
    with (ws.dir / "a.npy").open("wb") as file:
        np.lib.format.write_array(file, a.astype(np.float32), version=(2, 0))
    assert product(ws, "--input=bf16", b=b.view(np.uint16).astype(">u2")).tobytes() == expected


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_rounding_is_asked_for_and_agrees_with_ml_dtypes(ws, name):
    values = (normal(500, 1, dtype=float) * np.logspace(-9, 3, 500)[:, None]).astype(np.float32)
    save(ws, a=values, b=np.ones((1, 1)))
    assert "--round" in ws.fails(2, "input", *PRODUCT, "--gpu=b200", "--input", name)["message"]
    rounded = product(ws, "--round", "--input", name, gpu="b200")
    assert np.array_equal(rounded, values.astype(name).astype(np.float32), equal_nan=True)


@pytest.mark.parametrize(
    ("a", "cause"),
    [
        (normal(2, 4), "A's 4 columns do not match B's 3 rows"),
        (np.ones((), ml_dtypes.bfloat16), "at least one dimension"),
        (normal(5, 2, 3), "batch dimensions do not broadcast"),
        (normal(7, 3), "C has shape (2, 2), which does not broadcast to the result's (4, 7, 2)"),
        (normal(2, 3, dtype=np.float16), "'a.npy' is fp16 and 'b.npy' is bf16"),
        (normal(2, 3, dtype=float), "'a.npy' is fp64 and 'b.npy' is bf16"),
        (normal(2, 3, dtype=ml_dtypes.float8_e4m3fn), "give theirs with --input"),
        (normal(2, 3, dtype=complex), "'<c16'"),
        (np.zeros((2, 3), object), "'|O'"),
        (np.zeros((2, 3), [("x", "f2")]), "records"),
    ],
)
def test_unfit_arrays_are_explained_and_nothing_is_lost(ws, a, cause):
    save(ws, a=a, b=normal(4, 3, 2), c=np.zeros((2, 2), np.float32))
    earlier = ws.write("d.npy", "an earlier result")
    kind = "usage" if a.dtype == ml_dtypes.bfloat16 else "input"
    error = ws.fails(2, kind, *PRODUCT[:4], "c.npy", *PRODUCT[4:], "--gpu=h100")
    assert cause in error["message"]
    assert earlier.read_text() == "an earlier result"


def test_damaged_files_are_explained(ws):
    save(ws, a=normal(2, 3), b=normal(3, 2))
    whole = (ws.dir / "a.npy").read_bytes()
    for content, cause in [
        (b"", "is empty"),
        (b"1,2,3\n4,5,6\n", "is no .npy file"),
        (b"PK\3\4", ".npz"),
        (whole[:9], "cut short in its header"),
        (whole[:40], "cut short in its header"),
        (whole[:-1], "is cut short: shape (2, 3) takes 12 bytes, and it has 11"),
        (whole + b"\n", "is damaged"),
        (whole[:6] + b"\x09" + whole[7:], "version 9"),
        (whole.replace(b"shape", b"shope"), "has no 'shape'"),
        (whole.replace(b"(2, 3)", b"(2,-3)"), "other than sizes"),
        (whole.replace(b"False", b"Maybe"), "fortran_order"),
        (whole.replace(b"3), }" + b" " * 18, b"9" * 19 + b"), }"), "too large"),
    ]:
        ws.write("a.npy", content)
        message = ws.fails(2, "input", *PRODUCT, "--gpu=h100")["message"]
        assert message.startswith("'a.npy' ")
        assert cause in message
    save(ws, a=normal(10**6, 0), b=normal(0, 10**6))
    assert "limit of 64 GiB" in ws.fails(2, "input", *PRODUCT, "--gpu=h100")["message"]
    save(ws, a=normal(2, 3), b=normal(3, 2))
    error = ws.fails(2, "input", *PRODUCT[:5], "no/d.npy", "--gpu=h100")
    assert "cannot write 'no/d.npy'" in error["message"]
    assert sorted(os.listdir(ws.dir)) == [".git", "a.npy", "b.npy"]


def test_compare_shows_where_gpus_disagree(ws):
    hopper, ampere = product(ws, a=normal(20, 200), b=normal(200, 30)), product(ws, gpu="a100")
    ulps = np.abs(hopper.view(np.int32).astype(int) - ampere.view(np.int32))
    compare = ["sim", "compare", "a.npy", "b.npy"]
    found = ws.ok(*compare, "--gpu=a100,l40s", "--gpu=h100").json
    same, other = found["groups"]
    assert same["gpus"] == found["matches"] == ["ampere", "ada"]
    assert (other["different"], other["max_ulps"]) == (np.count_nonzero(ulps), ulps.max())
    assert other["median_ulps"] == np.sort(ulps[ulps > 0])[np.count_nonzero(ulps) // 2]
    assert [ulps[tuple(each["index"])] for each in other["worst"]] == sorted(ulps.flat)[:-6:-1]
    assert "({}, {})".format(*other["worst"][0]["index"]) in ws.run(*compare).out

    save(ws, d=np.asfortranarray(hopper), rounded=hopper.astype(ml_dtypes.bfloat16))
    matches = ws.ok(*compare, "--result=d.npy").json["matches"]
    assert matches == ["hopper", "blackwell", "blackwell-rtx"]
    assert "hopper" in ws.ok(*compare, "--result=rounded.npy").json["matches"]
    save(ws, d=hopper + 1, rounded=hopper.T)
    assert "none of these GPUs" in ws.fails(1, "check", *compare, "--result=d.npy")["message"]
    assert "(30, 20)" in ws.fails(2, "usage", *compare, "--result=rounded.npy")["message"]


def test_a_librarys_product_is_made_and_found_again(ws):
    save(ws, bias=normal(30), sa=normal(20, 1, dtype="f4"), sb=np.float32(0.3))
    library = ["--alpha=1.5", "--beta=2", "--bias=bias.npy", "--scale-a=sa.npy", "--scale-b=sb.npy"]
    arrays = {"a": normal(20, 512), "b": normal(512, 30), "c": normal(20, 30)}
    d = product(ws, *library, "--recipe=split-k=2 reduce=in-place", "--output=bf16", **arrays)
    a, b, c, bias = (each.astype(float) for each in (*arrays.values(), normal(30)))
    expected = 0.45 * normal(20, 1, dtype="f4") * (a @ b) + 2 * c + bias
    assert np.allclose(d.view(ml_dtypes.bfloat16).astype(float), expected, 0.02, 0.2)
    found = ws.ok("sim", "compare", "a.npy", "b.npy", "c.npy", *library, "--result=d.npy").json
    assert {"gpu": "hopper", "recipe": "split-k=2 reduce=in-place", "different": 0} in found[
        "recipes"
    ]
    assert "bf16 hides most differences" in found["doubt"]


def test_files_of_integers_doubles_and_block_scales(ws):
    a, b = (normal(*shape, dtype=float).round().clip(-4, 4) for shape in [(5, 64), (64, 3)])
    for dtype, output in ("i1", "i4"), ("f8", "f8"):
        d = product(ws, a=a.astype(dtype), b=b.astype(dtype), c=np.ones(3))
        np.testing.assert_array_equal(d, (a @ b + 1).astype(output), strict=True)
    save(ws, sa=np.full((5, 2), 128, "u1"), sb=np.full((2, 3), 0.25))
    d = product(
        ws,
        "--input=e2m1",
        "--scales=ue8m0",
        "--scale-a=sa.npy",
        "--scale-b=sb.npy",
        gpu="b200",
        a=a,
        b=b,
    )
    assert np.array_equal(d, a @ b / 2)


def test_a_program_is_characterised_and_then_verified(ws):
    box = simulated("h100", "--instruction=mmasync")
    formats = ["--input=e4m3,fp16", "--output=fp16"]
    found = ws.run("sim", "characterize", *formats, "-o", "found.toml", "--json", *box).json
    modes = found["profile"]["modes"]
    assert [(each["scheme"], each["group"], each["fraction_bits"]) for each in modes] == [
        ("split", 16, 25),
        ("chain", 16, 25),
    ]
    verify = ["sim", "verify", *formats, "--tiles=20", "--json"]
    checks = ws.run(*verify, "--gpu=found.toml", *box).json["checks"]
    assert [(each["elements"], each["different"]) for each in checks] == [(20 * 128, 0)] * 2
    outcome = ws.run(*verify, "--gpu=l40s", *box)
    assert outcome.status == 1
    assert "ada differs from the black box for e4m3 to fp16" in outcome.err


@pytest.mark.slow
def test_verify_takes_ten_thousand_tiles(ws):
    outcome = ws.run("sim", "verify", "--gpu=volta", "--input=fp16", *simulated("v100"))
    assert "10000 tiles  0 of 1280000 results differ" in outcome.out


@pytest.mark.parametrize(
    ("script", "status", "cause"),
    [
        ("echo no driver >&2; exit 3", 2, "no driver"),
        ("echo 0", 2, "lines with 1 words"),
        ("sed 's/.*/oops/'", 2, "'oops' is no fp32 word"),
        ("sed 's/.*/0/'", 1, "no model fits"),
        ("sleep 60", 1, "time limit"),
    ],
)
def test_a_broken_black_box_is_explained(ws, script, status, cause):
    limit = ["--set=timeout=0.1"] if "sleep" in script else []
    args = "--input=bf16", "-o", "found.toml", *limit, "--", "sh", "-c", script
    outcome = ws.run("sim", "characterize", *args)
    assert outcome.status == status
    assert cause in outcome.err
    assert not (ws.dir / "found.toml").exists()
