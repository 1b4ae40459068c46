"""Calls NVRTC, and prints all that it answers: nvrtc_calls.py LIBRARY JSON.

The JSON is a list of programs. Each has a source, and may have a name, headers, names and options.
"""

import ctypes
import hashlib
import json
import sys
from pathlib import Path

nvrtc = ctypes.CDLL(sys.argv[1])


def texts(items):
    return (ctypes.c_char_p * len(items))(*(each.encode() for each in items))


def output(handle, kind):
    size = ctypes.c_size_t()
    status = getattr(nvrtc, f"nvrtcGet{kind}Size")(handle, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{kind}")(handle, buffer)
    shown = buffer.raw.decode() if kind == "ProgramLog" else hashlib.sha256(buffer.raw).hexdigest()
    return status, shown


def lowered(handle, expression):
    name = ctypes.c_char_p()
    status = nvrtc.nvrtcGetLoweredName(handle, expression.encode(), ctypes.byref(name))
    return status, name.value and name.value.decode()


def compile_program(source, name="k.cu", headers=(), names=(), asks=(), options=(), writes=()):
    for path, text in dict(writes).items():
        Path(path).write_text(text)
    headers, handle = dict(headers), ctypes.c_void_p()
    arguments = len(headers), texts(headers.values()), texts(headers)
    nvrtc.nvrtcCreateProgram(ctypes.byref(handle), source.encode(), name.encode(), *arguments)
    for expression in names:
        nvrtc.nvrtcAddNameExpression(handle, expression.encode())
    options = ["-arch=sm_80", *options]
    answers = {"status": nvrtc.nvrtcCompileProgram(handle, len(options), texts(options))}
    answers |= {kind: output(handle, kind) for kind in ("ProgramLog", "PTX", "CUBIN", "LTOIR")}
    answers |= {each: lowered(handle, each) for each in (*names, *asks)}
    answers["destroyed"] = nvrtc.nvrtcDestroyProgram(ctypes.byref(handle)), handle.value
    return answers


print(json.dumps([compile_program(**each) for each in json.loads(sys.argv[2])]))
