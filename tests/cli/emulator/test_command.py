"""The command line of `ferry run FILE.cu`, and the ways in which a run is cut short."""

import json
import os
import re
import signal
import subprocess
import unittest

from emulating import HERE, emulate, in_parallel, text_of
from harness import FERRY, ROOT, Case, ferry, has_chinese, main, needs_chinese

ENDS = HERE / "samples/ends.cu"


class Sources(Case):
    def test_several_files_with_flags_input_and_status(self):
        self.write("my include/scale.h", "extern __device__ int offset;\n__device__ int scale(int);\n")
        self.write(
            "scale.cu",
            "\ufeff#include <scale.h>\r\n__device__ int offset = 1;\r\n"
            "__device__ int scale(int x) { return FACTOR * x; }\r\n",
        )
        self.write(
            "read.c", '#include <stdio.h>\nint read_number(void) { int class; scanf("%d", &class); return class; }'
        )
        self.write("show.cpp", "#include <cuda_runtime.h>\nint finish() { return cudaDeviceSynchronize(); }")
        self.write(
            "main.cu",
            """#include <scale.h>
            extern "C" int read_number();
            int finish();
            __global__ void show(int x) { printf("%d\\n", scale(x) + offset); }
            int main(int argc, char **argv) { show<<<1, 1>>>(read_number()); finish(); puts(argv[1]); return argc; }""",
        )
        commands = [
            {"directory": str(self.folder), "file": name, "arguments": ["nvcc", "-Imy include", "-DFACTOR=3", name]}
            for name in ("main.cu", "scale.cu", "read.c", "show.cpp")
        ]
        self.write("compile_commands.json", json.dumps(commands))
        named = ["-arch=sm_80", "-I", "my include", "main.cu", "scale.cu", "-DFACTOR=3", "read.c", "show.cpp"]
        for arguments in named, ["-p", "."]:
            result = emulate(
                *arguments, "--", "-Ia.cu", "--deep", cwd=self.folder, stdin=b"7", env={"TMPDIR": self.folder}
            )
            self.assertEqual(
                (result.returncode, result.stdout, result.findings), (3, "22\n-Ia.cu\n", []), result.stderr
            )
        self.assertEqual(list(self.folder.glob("ferry-*")), [])

    @unittest.skipIf(os.environ.get("FERRY_SANITIZE"), "a plain program cannot load a sanitized libferry")
    def test_a_vector_in_a_kernel_needs_no_option_but_a_copy(self):
        source = """#include <ferry.hpp>
            __global__ void step(std::vector<int> &values) { values[0]++; }
            int main() {
                std::vector<int> mesh{6};
                ferry::copy copy(mesh);
                step<<<1, 1>>>(*copy.get());
                copy.download();
                printf("%d\\n", mesh[0]);
                step<<<1, 1>>>(mesh);
                return cudaDeviceSynchronize();
            }"""
        result = emulate(self.write("mesh.cu", source))
        self.assertEqual((result.stdout, [finding["line"] for finding in result.findings]), ("7\n", [9]))
        self.assertRegex(result.findings[0]["help"], r"ferry::copy copy\(mesh\).*\*copy\.get\(\)")

    def test_files_as_visual_studio_saves_them(self):
        self.write(
            "greet.cuh",
            '__global__ void greet() { printf("é\\n"); }\nvoid again() { greet << <1, 1 >> > (); }'.encode("utf-16"),
        )
        source = self.write(
            "main.cu", '#include "greet.cuh"\nint main() { greet< < <1, 2>> >(); again(); cudaFree(&stdout); }'
        )
        result = emulate(source)
        self.assertEqual((result.stdout, [(f["line"], f["column"]) for f in result.findings]), ("é\n" * 3, [(2, 54)]))

    def test_a_kernel_in_a_c_file_is_told_to_be_renamed(self):
        result = emulate(self.write("kernel.c", "__global__ void k(void) {}\nint main(void) {}\n"))
        self.assertIn("ends in .cu", text_of(result.findings[0]))

    def test_what_cannot_be_built_is_named_with_its_line(self):
        problems = {
            "int x = ;": (1, "syntax", "expected expression"),
            "void f(int *p) { cudaFre(p); }": (1, "syntax", "cudaFree"),
            "#include <cudnn.h>": (125, "not-checked", "does not support 'cudnn.h'"),
            '#include "mine.h"': (125, "not-checked", "-I"),
            "void f() { cudaIpcMemHandle_t handle; }": (125, "not-checked", "does not support 'cudaIpcMemHandle_t'"),
            "__global__ void k() { k<<<1, 1>>>(); }": (125, "not-checked", "launch from inside a kernel"),
            "namespace thrust {} int x = thrust::newer;": (125, "not-checked", "a newer Thrust"),
            "void missing(); void f() { missing(); }": (125, "not-checked", "nothing defines 'missing()'"),
        }
        paths = {self.write(f"{index}.cu", f"int main() {{}}\n{line}\n"): line for index, line in enumerate(problems)}
        for path, result in in_parallel(emulate, list(paths)):
            with self.subTest(paths[path]):
                status, code, words = problems[paths[path]]
                self.assertEqual(
                    (result.returncode, [(f["code"], f["line"]) for f in result.findings]), (status, [(code, 2)])
                )
                self.assertIn(words, text_of(result.findings[0]))

    def test_wrong_command_lines(self):
        source = self.write("a.cu", "int main() {}")
        self.assert_fails(ferry("run", self.folder / "absent.cu"), 125, "cannot read")
        self.assert_fails(ferry("run", source, "100"), 125, "go after --")
        self.assert_fails(ferry("run", "--time-limit=soon", source), 125, "whole number")
        self.assert_fails(ferry("run", "--time-limit=5", "true"), 125, "for a source file")
        self.assert_fails(ferry("run", "-o", source, source), 125, "will not write over")
        self.assert_fails(ferry("run", source, env={"FERRY_CLANG": "absent"}), 125, "install the package clang-19")

    def test_the_manual_shows_what_is_printed(self):
        page = (ROOT / "docs/command/emulator.md").read_text()
        program, shown = re.search(
            r"```cuda\n(.*?)```.*?```text\n\$ ferry run reverse.cu\n(.*?)```", page, re.S
        ).groups()
        self.write("reverse.cu", program)
        result = ferry("run", "--record=trace", "reverse.cu", cwd=self.folder)
        self.assertEqual(result.stdout + result.stderr, shown)
        self.assertEqual(ferry("replay", "trace", cwd=self.folder).stdout, result.stderr)

    @needs_chinese
    def test_chinese(self):
        self.assertTrue(has_chinese(emulate("--lang=zh", ENDS, "--", "l").findings[0]["message"]))


class CutShort(Case):
    def test_a_time_limit_keeps_the_findings(self):
        result = emulate("--time-limit=1", ENDS, "--", "c")
        self.assertEqual((result.returncode, result.stdout), (1, "started\n"))
        self.assertEqual([finding["code"] for finding in result.findings], ["data-race", "not-checked"])
        self.assertRegex(text_of(result.findings[1]), "checked in part(.|\n)*finished 0 of 2 blocks")

    def test_a_stopped_run_has_not_forgotten_its_copy(self):
        source = """__global__ void fill(int *values) { *values = 1; asm volatile("pmevent 1;"); }
            int main() {
                int value = 0, *values;
                cudaMalloc(&values, sizeof value);
                cudaMemcpy(values, &value, sizeof value, cudaMemcpyHostToDevice);
                fill<<<1, 1>>>(values);
                cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost);
            }"""
        self.assertEqual([finding["code"] for finding in emulate(self.write("a.cu", source)).findings], ["not-checked"])

    def test_a_killed_program_has_not_passed(self):
        result = emulate(self.write("a.cu", "#include <signal.h>\nint main() { cudaFree(0); raise(SIGKILL); }"))
        self.assertEqual((result.returncode, [finding["code"] for finding in result.findings]), (137, ["not-checked"]))

    def test_a_failed_program_has_not_passed(self):
        result = ferry("run", self.write("a.cu", "int main() { cudaFree(0); return 1; }"))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"^ferry: the program failed with exit status 1;.*\n$")

    def test_ctrl_c_keeps_the_findings(self):
        command = [FERRY, "run", "--lang=en", ENDS, "--", "c"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            self.assertEqual(process.stdout.readline(), "started\n")
            process.send_signal(signal.SIGINT)
            self.assertRegex(process.stderr.read(), r"\[data-race\](.|\n)*checked in part: the run was interrupted")
        self.assertEqual(process.returncode, 1)


main()
