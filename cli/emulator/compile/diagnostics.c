/* Reads what clang and the linker print. A mistake in the program is an error; a part of CUDA that ferry's headers lack
 * is "not checked". */
#include "emulator/compile/compile.h"

#include "common/i18n.h"
#include "run/paths.h"

#include <stdarg.h>
#include <string.h>

#define FINDING_LIMIT 3
#define INCLUDED "In file included from "
/* How CUDA's names begin, in the messages for a name that is not known. */
#define UNKNOWN_NAME                                                                                                  \
    "(?:undeclared identifier|unknown type name|no (?:member|type|template) named|incomplete type) '(?:struct |enum " \
    ")?"
#define CUDA_NAME                                                                                                      \
    "cu[A-Z]|cuda|cu(?:blas|fft|rand|dnn|sparse|solver)|CU|nv|nccl|npp|__(?!_*(?:global|device|host|shared|constant)_" \
    "*')[a-z]|"                                                                                                        \
    "tex(?:ture'|[123C])|surf(?:ace'|[123C])|make_cu|wmma|h2?(?:sin|cos|exp|log|rcp|sqrt|rsqrt)|(?:erfcx|cyl_bessel|"  \
    "r?norm)"

struct finding *not_checked(struct place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return finding_new(CODE_NOT_CHECKED, SEVERITY_NOTE, place, _("not checked: %s"), reason);
}

/* The pattern's first group, or NULL. */
static char *match(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch(found, 1) : NULL;
}

static char *unsupported_name(const char *message) {
    char *name = match(UNKNOWN_NAME "((?=" CUDA_NAME ")\\w+)'", message);
    if (!name)
        name = match("named '(\\w+)' in (?:namespace )?'(?:cuda|curand|cooperative_groups|__half|nvcuda)", message);
    /* A name that is one letter off a known one is misspelt. */
    g_autofree char *nearest = match("did you mean '(\\w+)'", message);
    if (name && nearest && strlen(name) + 1 - strlen(nearest) <= 2) g_clear_pointer(&name, g_free);
    return name;
}

static struct finding *explain_error(struct place place, const char *message, bool in_users_file) {
    g_autofree char *header = match("^'(.*)' file not found", message), *name = unsupported_name(message);
    struct finding *finding;
    if (header &&
        !g_regex_match_simple("^(cu(da|blas|fft|rand|dnn|sparse|solver)|nv|nccl|npp|mma\\.h|cooperative_groups)",
                              header, G_REGEX_RAW, 0)) {
        finding = not_checked(place, _("the header '%s' was not found"), header);
        finding_help(finding, "%s",
                     g_str_has_prefix(header, "thrust/") || g_str_has_prefix(header, "cub/")
                         ? _("install the package libthrust-dev, or name a folder with Thrust's sources with -I")
                         : _("name its folder with -I"));
    } else if (header || name) {
        finding = not_checked(place, _("the emulator does not support '%s'"), header ? header : name);
    } else if (strstr(message, "reference to __global__ function")) {
        finding = not_checked(place, _("the emulator does not support a launch from inside a kernel"));
    } else if (g_regex_match_simple("^no (matching|member|template|type).* '(thrust|cub)(::|')", message, G_REGEX_RAW,
                                    0)) {
        finding = not_checked(place, _("clang cannot compile this with the installed Thrust: %s"), message);
        finding_help(finding, _("if the program needs a newer Thrust, name a folder with its sources with -I"));
    } else if (!in_users_file) {
        finding = not_checked(place, _("clang cannot compile a library's header for this line: %s"), message);
    } else {
        finding = finding_new(CODE_SYNTAX, SEVERITY_ERROR, place, _("clang cannot compile this: %s"), message);
        const bool is_kernel =
            g_regex_match_simple("^unknown type name '__(global|device)__'", message, G_REGEX_RAW, 0);
        finding_help(finding, "%s",
                     is_kernel ? _("a file with kernels must have a name that ends in .cu")
                               : _("'ferry check' explains the usual compile errors, and can mend some"));
    }
    return finding;
}

/* A line "FILE:LINE:COLUMN: KIND: MESSAGE" in five parts, or NULL. */
static GStrv split_diagnostic(const char *line) {
    g_autoptr(GRegex) regex = g_regex_new("^(.*?):(\\d+):(\\d+): (?:fatal )?(error|note): (.*)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, line, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static struct place place_in(GStrv parts) {
    return (struct place){parts[1], (unsigned)strtoul(parts[2], NULL, 10), (unsigned)strtoul(parts[3], NULL, 10), 1};
}

/* An error in a header is shown at the first of its notes that is in the user's code, or else at the #include. */
static struct finding *explain_lines(GStrv lines, GStrv error, struct place include) {
    if (is_users_file(error[1])) return explain_error(place_in(error), error[5], true);
    for (; *lines; lines++) {
        g_auto(GStrv) note = split_diagnostic(*lines);
        if (note && strcmp(note[4], "error") == 0) break;
        if (note && is_users_file(note[1])) return explain_error(place_in(note), error[5], false);
    }
    return explain_error(include, error[5], false);
}

char *file_of_first_error(const char *output) {
    char *encoded = match("byte order mark detected in '(.*)'", output);
    return encoded ? encoded : match("^(.*?):\\d+:\\d+: (?:fatal )?error: ", output);
}

void explain_compiler_output(const char *output, const char *file, finding_list *problems) {
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    struct place include = {.file = file};
    for (char **line = lines; *line; line++) {
        char *includer = g_str_has_prefix(*line, INCLUDED) ? *line + strlen(INCLUDED) : NULL;
        g_autofree char *number = includer ? match(":(\\d+):$", includer) : NULL;
        if (number) includer[strlen(includer) - strlen(number) - 2] = '\0';
        if (number && is_users_file(includer))
            include = (struct place){includer, (unsigned)strtoul(number, NULL, 10), 0, 0};
        g_auto(GStrv) error = split_diagnostic(*line);
        if (!error || strcmp(error[4], "error") != 0) continue;
        struct finding *finding = explain_lines(line + 1, error, include);
        /* After something unsupported, the other errors may all follow from it. */
        while (finding->code == CODE_NOT_CHECKED && problems->count && strstr(finding->message, "'") &&
               problems->items[problems->count - 1]->place.line == finding->place.line)
            finding_free(problems->items[--problems->count]);
        bool is_last = finding->code == CODE_NOT_CHECKED || problems->count + 1 == FINDING_LIMIT;
        ARRAY_PUSH(problems, finding);
        if (is_last) break;
    }
    g_autofree char *reason = match("error: (.*)", output);
    if (!problems->count)
        ARRAY_PUSH(problems, not_checked((struct place){.file = file}, _("clang failed: %s"),
                                         reason     ? reason
                                         : lines[0] ? lines[0]
                                                    : "?"));
}

void explain_linker_output(const char *output, finding_list *problems) {
    g_autofree char *missing = match("undefined reference to [`'](.*)'", output);
    g_autofree char *twice = match("multiple definition of [`'](.*?)'", output), *reason = match("(.+)", output);
    g_autofree char *file = match("([^:\\n]+):\\d+:.*undefined reference", output),
                    *line = match(":(\\d+):.*undefined reference", output);
    g_autofree char *shown = file ? path_for_user(NULL, g_strstrip(file)) : NULL;
    struct place place = {shown, line ? (unsigned)strtoul(line, NULL, 10) : 0, 0, 0};
    struct finding *finding = missing ? not_checked(place, _("nothing defines '%s'"), missing)
                              : twice
                                  ? not_checked((struct place){0}, _("two of the files define '%s'"), twice)
                                  : not_checked((struct place){0}, _("the linker failed: %s"), reason ? reason : "?");
    if (missing || twice)
        finding_help(finding, _("name all the source files of one program, and its libraries with -l"));
    ARRAY_PUSH(problems, finding);
}
