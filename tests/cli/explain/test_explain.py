"""The pages of `ferry explain`, and what it recognises."""
import ctypes
import ctypes.util
import pathlib
import re
import unicodedata
import unittest

from harness import NVCC, ROOT, Case, ferry, has_chinese, main, needs_chinese, needs_nvcc, run

EXPLAIN = ROOT / "cli/explain"
CODES = re.findall(r'^CODE\(\w+, "(.+?)"', (ROOT / "cli/report/codes.def").read_text(), re.MULTILINE)


def page_source(language, name):
    return (EXPLAIN / "pages" / language / f"{name}.md").read_text(encoding="utf-8")


TITLES = dict(re.findall(r"^# (.+)\n## (.+)", page_source("en", "errors"), re.MULTILINE))


def topics_in(output):
    return [topic for line in output.splitlines() for topic in [*TITLES, *CODES]
            if line == TITLES.get(topic) or line.startswith(f"{topic}: ")]


def topics_of(text):
    return topics_in(ferry("explain", text).stdout)


class Pages(Case):
    def test_the_list_has_every_code(self):
        self.assertEqual(re.findall(r"^  ([a-z-]+) +\w", ferry("explain").stdout, re.MULTILINE), CODES)

    def test_the_manual_has_every_code(self):
        manual = (ROOT / "docs/command/diagnostics.md").read_text(encoding="utf-8")
        table = "".join(line for line in manual.splitlines() if line.startswith("|"))
        self.assertEqual([code for code in CODES if f"`{code}`" not in table], [])

    def test_every_page_has_a_program_the_reason_and_the_fix(self):
        for code in CODES:
            with self.subTest(code):
                page = ferry("explain", code).stdout
                self.assertRegex(page, r"(?s)A wrong program\n.*int main\(.*\nWhy\n.*\nThe fix.*\n  \+ ")
                self.assertNotRegex(page, "(?m)^[@#]")
                self.assertLessEqual(max(len(line) for line in page.splitlines()), 100)

    @needs_chinese
    def test_chinese_pages_are_translated_and_fit(self):
        for code in CODES:
            with self.subTest(code):
                page = ferry("explain", code, "--lang", "zh").stdout
                self.assertRegex(page, r"(?s)错误的程序\n.*int main\(.*\n原因\n.*修改")
                for line in page.splitlines():
                    self.assertLessEqual(sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line), 100)
                    self.assertNotRegex(line, "^[，。；）]")
                self.assertTrue(has_chinese(page.splitlines()[0]))

    def test_both_languages_have_the_same_structure(self):
        for name in CODES + ["errors"]:
            english, chinese = (re.findall(r"^(?:[@#] ?\w.*|##|-|$)", page_source(language, name), re.MULTILINE)
                                for language in ("en", "zh_CN"))
            self.assertEqual(english, chinese, name)

    def test_every_reference_leads_somewhere(self):
        for path in EXPLAIN.glob("pages/*/*.md"):
            text = path.read_text(encoding="utf-8")
            names = " ".join(re.findall(r"(?:^@codes|`ferry explain) ([a-z -]+)", text, re.MULTILINE)).split()
            self.assertLessEqual(set(names), set(CODES), path)
        listed = re.findall(r"^\[(.+)\]$", (EXPLAIN / "phrases.txt").read_text(encoding="utf-8"), re.MULTILINE)
        numbered = re.findall(r'"([a-z-]+)"\)$', (EXPLAIN / "cuda_errors.def").read_text(), re.MULTILINE)
        self.assertEqual(set(listed + numbered) - set(CODES), set(TITLES))

    def test_nested_pointers_are_fixed_in_both_ways(self):
        page = ferry("explain", "nested-host-pointer").stdout
        self.assertIn("cudaMalloc(&row.values", page)
        self.assertIn("FERRY_UPLOAD(", page)

    def test_a_code_in_other_spellings(self):
        for words in (["COPY_SIZE"], ["copy", "size"], ["[copy-size]"], ["a.cu:3:1: error: out of memory [copy-size]"]):
            self.assertEqual(ferry("explain", *words).stdout, ferry("explain", "copy-size").stdout, words)

    def test_what_it_does_not_know(self):
        self.write("a.cu", "")
        for argv, status, words in [
            (["nested-host-pionter"], 1, "did you mean 'nested-host-pointer'?"),
            (["host pointer"], 1, "'nested-host-pointer', 'host-pointer-argument'"),
            (["free"], 1, "'use-after-free', 'wrong-free'"),
            (["cudaErrorIlegalAdress"], 1, "did you mean 'cudaErrorIllegalAddress'?"),
            (["12345"], 1, "12345 is not a CUDA error number"),
            (["a.cu"], 1, "ferry check"),
            (["the weather"], 1, "not a code or a message"),
            (["make: *** [Makefile:3: all] Error 1"], 1, "not a code or a message"),
            (["if (status != cudaSuccess) with CUDA 12.4"], 1, "not a code or a message"),
            (["-"], 1, "2>&1"),
            (["--frobnicate"], 2, "unrecognized option"),
            (["syntax", "--example", "best"], 2, "wrong, fixed or libferry"),
            (["syntax", "--example", "libferry"], 1, "no libferry example"),
            (["700", "--example", "wrong"], 2, "needs one of the codes"),
        ]:
            with self.subTest(argv):
                self.assert_fails(ferry("explain", *argv, cwd=self.folder), status, words)


class Messages(Case):
    def test_pasted_messages(self):
        for text, topic in [
            ("700", "illegal-address"),
            ("cudaErrorIllegalAddress", "illegal-address"),
            ("CUDA_ERROR_OUT_OF_MEMORY", "out-of-memory"),
            ("CUDA error at main.cu:31 code=9", "bad-configuration"),
            ("cuda runtime error (77)", "illegal-address"),
            ("错误码：209", "wrong-architecture"),
            ("illegal address", "illegal-address"),
            ("driver version is insufficient", "no-driver"),
            ("存储类", "outside-function"),
            ("========= Barrier error detected. Divergent thread(s) in block.", "divergent-barrier"),
            ("cudaMalloc failed with error 35", "no-driver"),
            ("0", "success"),
            ("no error", "success"),
            ("cudaErrorInvalidDeviceFunction", "wrong-architecture"),
            ("cudaErrorInvalidDevicePointer", "invalid-value"),
            ("RuntimeError: CUDA error: device-side assert triggered", "assertion"),
            ("GPUassert: invalid device ordinal a.cu 12", "wrong-device"),
            ("CUDA: peer access is already enabled", "other-cuda-error"),
            ("Segmentation fault (core dumped)", "host-crash"),
            ("-1073741819", "host-crash"),
            ("段错误 (核心已转储)", "host-crash"),
            ("错误(活动) E0077 此声明没有存储类或类型说明符", "outside-function"),
            ("此声明没有存储类或者类型说明符", "outside-function"),
            ("Microsoft C++ 异常: 内存位置 0x00aa10f0 处的 cudaError_enum", "cuda-exception"),
            ('E0020 未定义标识符 "threadIdx"', "not-compiled-as-cuda"),
            ("error C2065: “count”: 未声明的标识符", "undefined-name"),
            ("error C2059: 语法错误:“<”", "not-compiled-as-cuda"),
            ("a.c:3:9: error: stray ‘\\357’ in program", "full-width"),
            ("a.cu:1:1: error: unknown type name '_global_'", "misspelt-keyword"),
            ("bash: nvcc：未找到命令", "no-nvcc"),
            ("#error -- unsupported GNU version! gcc versions later than 12 are not supported!", "host-compiler"),
            ("main.c:(.text+0x1f): undefined reference to `cudaMalloc'", "missing-library"),
            ("undefined reference to ferry_upload", "ferry-flags"),
            ("first.cu:1:10: fatal error: ferry_auto.h: No such file or directory", "ferry-flags"),
            ('scale.cu(9): error: identifier "ferry_type_Signal" is undefined', "missing-description"),
            ("a.c:9:5: error: 'ferry_type_Signal' undeclared (first use in this function)", "missing-description"),
            ("a.c:9:5: error: use of undeclared identifier 'ferry_type_Signal'", "missing-description"),
            ("输出结果都为0", "zeros"),
        ]:
            with self.subTest(text):
                self.assertEqual(topics_of(text), [topic])

    def test_each_listed_phrase_leads_to_its_topic(self):
        for section in (EXPLAIN / "phrases.txt").read_text(encoding="utf-8").split("\n[")[1:]:
            topic, phrases = section.split("]\n", 1)
            for phrase in phrases.strip().splitlines():
                with self.subTest(phrase):
                    self.assertEqual(topics_of(f"see: {phrase.replace('...', ' x ')}")[:1], [topic])

    def test_a_number_is_named(self):
        self.assertIn("CUDA error 700, cudaErrorIllegalAddress", ferry("explain", "77").stdout)
        self.assertIn("cudaErrorInvalidDeviceFunction:", ferry("explain", "cudaErrorInvalidDeviceFunction").stdout)

    def test_a_log_in_any_encoding_gives_each_topic_once_in_order(self):
        log = "a.cu(3): 此声明没有存储类或类型说明符\r\n" * 2 + "\033[01mout of\033[0m memory\r\n"
        for encoding in ("utf-8", "utf-8-sig", "gbk", "utf-16"):
            output = ferry("explain", "-", *["--encoding=GBK"] * (encoding == "gbk"), stdin=log.encode(encoding)).stdout
            self.assertEqual(topics_in(output), ["outside-function", "out-of-memory"], encoding)

    def test_any_line_end_ends_a_message(self):
        for end in "\n", "\r\n", "\r":
            log = f'a.cu(3): error: identifier "x" is undefined{end}CUDA error: out of memory{end}'
            self.assertEqual(topics_in(ferry("explain", "-", stdin=log.encode()).stdout), ["undefined-name", "out-of-memory"])

    def test_bytes_that_are_not_utf8_matter_only_if_nothing_is_recognised(self):
        self.assertEqual(topics_in(ferry("explain", "-", stdin="// 中文\nout of memory".encode("gbk")).stdout), ["out-of-memory"])
        result = ferry("explain", "-", stdin="\n此声明没有存储类或类型说明符".encode("gbk"))
        self.assert_fails(result, 1, "line 2: the text is not valid UTF-8")
        self.assertIn("--encoding GBK", result.stderr)

    @unittest.skipUnless(NVCC, "needs the cuda.h beside nvcc")
    def test_every_error_of_the_driver_is_known(self):
        header = next(pathlib.Path(NVCC).resolve().parents[1].glob("**/include/cuda.h")).read_text()
        errors = re.findall(r"^ +(CUDA_ERROR_\w+) += (\d+)", header, re.MULTILINE)
        table = (EXPLAIN / "cuda_errors.def").read_text()
        self.assertGreater(len(errors), 90)
        self.assertEqual([name for name, number in errors if not re.search(rf'ERROR\({number},.*"{name}"', table)], [])

    def test_input_that_is_no_message(self):
        self.assert_fails(ferry("explain", "-", stdin=b"\177ELF\0\0\0\0"), 2, "not text")
        self.assert_fails(ferry("explain", "-", stdin=b"x" * (17 << 20)), 2, "16 MB")

    @unittest.skipUnless(ctypes.util.find_library("cudart"), "needs the CUDA runtime that comes with nvcc")
    def test_numbers_and_names_agree_with_the_runtime(self):
        runtime = ctypes.CDLL(ctypes.util.find_library("cudart"))
        runtime.cudaGetErrorName.restype = ctypes.c_char_p
        known = re.findall(r'^ERROR\((\d+), "(\w+)"', (EXPLAIN / "cuda_errors.def").read_text(), re.MULTILINE)
        for number, name in known:
            self.assertIn(runtime.cudaGetErrorName(int(number)).decode(), (name, "unrecognized error code"))
            self.assertIn(f"CUDA error {number}, {name}:", ferry("explain", name).stdout)


@needs_nvcc
class FromNvcc(Case):
    def said(self, name, program):
        result = run(NVCC, "-c", self.write(name, program + "\n").name, cwd=self.folder)
        return result.stdout + result.stderr

    def assert_topic(self, said, topic):
        self.assertEqual(topics_in(ferry("explain", "-", stdin=said.encode()).stdout)[:1], [topic], said)

    def test_errors_that_one_run_shows_together(self):
        lines = [("int n; n = 1;", "outside-function"),
                 ("__global__ void a() {} void b() { a(); }", "kernel-form"),
                 ("__global__ void c(int n) { __shared__ int s[n]; }", "shared-declaration"),
                 ("__global__ void d(long *p) { atomicAdd(p, 1L); }", "atomic-type"),
                 ("int *p = malloc(4);", "void-pointer"),
                 ("__global__ void f(int) {} void g() { f<<<1, 1>>>1); }", "missing-punctuation")]
        messages = self.said("a.cu", "\n".join(line for line, _ in lines)).split("\n\n")
        for number, (line, topic) in enumerate(lines, 1):
            with self.subTest(line):
                self.assert_topic("\n".join(each for each in messages if each.startswith(f"a.cu({number})")), topic)

    def test_errors_of_other_steps(self):
        for name, program, topic in [
            ("a.cpp", "__global__ void k() {}", "not-compiled-as-cuda"),
            ("a.cu", "int f(); __global__ void k() { f(); }", "host-from-device"),
            ("a.cu", "int n; __global__ void k(int *p) { *p = n; }", "host-from-device"),
            ("a.cu", "__device__ int n; int f() { return n; }", "invalid-symbol"),
            ("a.cu", "__device__ int f(); __global__ void k(int *p) { *p = f(); }", "separate-compilation"),
            ("a.cu", "__global__ void k(int *p) { *p = __shfl(*p, 0); }", "removed-feature"),
            ("a.cu", '#include "book.h"', "missing-header"),
        ]:
            with self.subTest(program):
                self.assert_topic(self.said(name, program), topic)


main()
