"""The programs that scripts/explain-mutants measures: how each is built, and its workload."""
import json
import os
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "leakscope-mutants"


@dataclass
class Program:
    name: str  # of the source package
    sources: list[str]  # patterns
    flags: str
    configure: str  # a shell command that writes the headers which the package's own build would
    arguments: list[str]
    inputs: dict[str, str]
    wrappers: str = ""  # a regular expression for its functions that only pass an allocation on

    @property
    def folder(self) -> Path:
        return CACHE / self.name

    def list_sources(self) -> list[str]:
        source = self.folder / "source"
        return sorted(str(path.relative_to(source)) for glob in self.sources for path in source.glob(glob))


def describe_package(name: str, fields: str) -> str:
    return (f"prefix=/opt/{name}\nlibdir=${{prefix}}/lib\nName: {name}\nDescription: The {name} library\n"
            f"Version: 1.2\nURL: none\nCflags: -I${{prefix}}/include -pthread\n"
            f"Libs: -L${{libdir}} -l{name} -lm\nLibs.private: -ldl\n{fields}\n")


ITEM = {"name": "bolt", "tags": ["a", "b"], "size": {"width": 1}}
# For each file that cJSON's driver reads: operations on ITEM, and their results.
PATCHES: dict[str, list[tuple[dict[str, object], object]]] = {
    "tests": [({"op": "add", "path": "/tags/1", "value": "c"}, ITEM | {"tags": ["a", "c", "b"]}),
              ({"op": "add", "path": "/name", "value": "nut"}, ITEM | {"name": "nut"}),
              ({"op": "remove", "path": "/tags/0"}, ITEM | {"tags": ["b"]})],
    "spec_tests": [({"op": "replace", "path": "/size/width", "value": 2}, ITEM | {"size": {"width": 2}}),
                   ({"op": "move", "from": "/size/width", "path": "/width"}, ITEM | {"size": {}, "width": 1}),
                   ({"op": "copy", "from": "/name", "path": "/label"}, ITEM | {"label": "bolt"})],
    "cjson-utils-tests": [({"op": "test", "path": "/name", "value": "bolt"}, ITEM),
                          ({"op": "replace", "path": "", "value": {"name": "nut"}}, {"name": "nut"})],
}

PROGRAMS = [
    Program("jq", ["src/[!i]*.c"],  # all but inject_errors.c
            "-I. -D_GNU_SOURCE -DIEEE_8087 -DHAVE_MEMMEM -DHAVE_MKSTEMP -DHAVE_ISATTY -DHAVE_ALLOCA_H "
            "-DHAVE___THREAD -DHAVE_PTHREAD_KEY_CREATE",
            r"""echo '#define JQ_VERSION "0"' >src/version.h
                sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' src/builtin.jq >src/builtin.inc""",
            ["-S", "--arg", "unit", "kg", "-f", "summary.jq", "items.json"],
            {"items.json": json.dumps([{"name": f"item {n}", "weight": n * 7 % 10, "tags": ["a", f"t{n % 3}"]}
                                       for n in range(12)]),
             "summary.jq": r"""
                def total(f): reduce .[] as $item (0; . + ($item | f));
                (group_by(.tags[1]) | map({(.[0].tags[1]): "\(total(.weight)) \($unit)"}) | add),
                (sort_by(.weight)[2:5] | map(.name | split(" ") | join("-") | ltrimstr("item"))),
                (.[0] | .tags += ["new"] | del(.weight) | to_entries, [paths], (tojson | fromjson)),
                (map(select(has("tags") and (.tags | contains(["t1"]))) | .weight) | unique | @csv),
                (.[1] as {name: $name} | try ($name | tonumber) catch "not a number")"""},
            wrappers=r"jv_mem_\w+"),
    Program("libyaml", ["src/*.c", "tests/run-dumper.c"],
            "-Iinclude -Isrc -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 -DYAML_VERSION_PATCH=0 "
            "-DYAML_VERSION_STRING='\"0\"'",
            "true",
            ["items.yaml"],
            {"items.yaml": "%YAML 1.1\n%TAG !e! tag:items,2000:\n---\nbase: &base {size: 1, tags: [a, 'b']}\n"
                           "items:\n- !e!item\n  name: \"first\\titem\"\n  like: *base\n- !!str plain text\n"
                           "- |\n  two\n  lines\n- >\n  folded\n  text\n...\n---\n? [x, y]\n: z\n"},
            wrappers="yaml_(malloc|realloc|strdup)"),
    Program("pkgconf", ["libpkgconf/*.c", "cli/*.c"],
            "-I. -Icli -DHAVE_STRNDUP -DHAVE_SYS_STAT_H -DPACKAGE_NAME='\"pkgconf\"' "
            "-DPACKAGE_VERSION='\"1\"' -DPACKAGE_BUGREPORT='\"\"' -DPKG_DEFAULT_PATH='\"system\"' "
            "-DPERSONALITY_PATH='\"none\"' -DSYSTEM_LIBDIR='\"/usr/lib\"' "
            "-DSYSTEM_INCLUDEDIR='\"/usr/include\"'",
            "touch libpkgconf/config.h",
            ["--with-path=local", "--define-variable=mode=fast", "--static", "--cflags", "--libs",
             "app >= 1.0", "text"],
            {"local/app.pc": describe_package("app", "Requires: net >= 1.0, text\nConflicts: base < 1.0"),
             "system/net.pc": describe_package("net", "Requires: base\nRequires.private: crypto"),
             "system/text.pc": describe_package("text", "Requires: base\nCflags.private: -DSTATIC"),
             "system/tls.pc": describe_package("tls", "Provides: crypto = 1.2"),
             "system/base.pc": describe_package("base", "")},
            wrappers="pkgconf_strndup"),
    Program("tree", ["*.c"], "-I. -std=c11 -D_LARGEFILE64_SOURCE -D_FILE_OFFSET_BITS=64", "true",
            ["-apsug", "--du", "--prune", "--gitignore", "--info", "-I", "*.bak", "project"],
            {"project/.gitignore": "*.o\n!keep.o\n", "project/.info": "*.c\n\tA source file\n",
             "project/src/.gitignore": "*.tmp\n", "project/src/.info": "*.h\n\tA header\n"}
            | {f"project/{folder}/{name}": name for folder in ("src", "src/util", "doc")
               for name in ("main.c", "main.h", "main.o", "keep.o", "old.bak", "new.tmp")}
            | {"project/build/main.o": ""},
            wrappers="xmalloc|xrealloc"),
    Program("bc", ["bc/*.c", "lib/number.c"],
            "-I. -Ibc -Ih -DSTDC_HEADERS -DHAVE_STDARG_H -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_UNISTD_H "
            "-DHAVE_LIMITS_H -DHAVE_ERRNO_H -DPACKAGE='\"bc\"' -DVERSION='\"1\"' -DBC_COPYRIGHT='\"\"'",
            "touch config.h; echo '{0}' >bc/libmath.h",
            ["-q", "interest.bc"],
            {"interest.bc": """
                define factorial(n) { if (n < 2) return (1); return (n * factorial(n - 1)); }
                define mean(v[], n) { auto i, s; for (i = 0; i < n; i++) s += v[i]; return (s / n); }
                scale = 8
                for (year = 0; year < 20; ++year) balance[year] = 1000 * 1.035 ^ year
                print "mean: ", mean(balance[], 20), "\\n"
                sqrt(2) - sqrt(0.5); 2 ^ -3; -factorial(15); length(7 ^ 200 * 3 ^ 300)
                scale = 0; 1000 % 7; year--
                obase = 16; 255.75
                obase = 100; 123456
                ibase = 2; 1011.01
                """},
            wrappers="bc_malloc|strcopyof"),
    Program("cjson",  # the driver includes cJSON.c
            ["cJSON_Utils.c", "tests/json_patch_tests.c", "tests/unity/src/unity.c"],
            "-D__FILE__='\"driver\"'",  # it prints its path, and a mutant's is another
            "true", [],
            {f"json-patch-tests/{file}.json": json.dumps(
                [{"comment": patch["op"], "doc": ITEM, "patch": [patch], "expected": expected}
                 for patch, expected in cases])
             for file, cases in PATCHES.items()},
            wrappers="cJSON_malloc|cJSON(Utils)?_strdup"),
    Program("libconfig", ["lib/*.c", "examples/c/example1.c"], "-Ilib -DHAVE_NEWLOCALE -DHAVE_USELOCALE "
            "-DHAVE_FREELOCALE -D_GNU_SOURCE", "true", [],
            {"example.cfg": 'name = "Corner " "shop";\nhours = [9, 17];\ninventory = {\n'
                            '@include "books.cfg"\n'
                            'movies = ({title = "Rain"; media = "DVD"; price = 4.5; qty = 2;});\n};\n'
                            'on_order = {\n@include "books.cfg"\n};\n',
             "books.cfg": 'books = ({title = "Tides"; author = "Anon"; price = 9.5; qty = 3;},\n'
                          '{title = "Maps"; author = "Various"; price = 20.0; qty = 0x10;});\n'},
            wrappers="libconfig_yy(re)?alloc"),
    Program("mxml", ["*.c"],
            "-I. -D_GNU_SOURCE",
            r"sed -E '/HAVE_STRL/!s/^#undef (HAVE_\w+)/#define \1 1/' config.h.in >config.h",
            ["items.xml"],
            {"items.xml": '<?xml version="1.0" encoding="utf-8"?>\n<items unit="kg">\n<!-- in stock -->\n'
                          '<item name="first" type="opaque">salt &amp; pepper</item>\n'
                          '<item name="second" type="integer">12</item>\n'
                          '<item name="third"><![CDATA[a < b]]> plain text</item>\n</items>\n'},
            wrappers="_mxml_v?strdupf"),
]
