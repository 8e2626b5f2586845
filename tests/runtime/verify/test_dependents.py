import pytest

from runtime.git.repo import Repo
from runtime.project import Project
from runtime.suite.paths import is_test_file
from runtime.verify.dependents.search import dependents
from runtime.verify.evidence.change import Change
from tests.support.project import Sandbox

PYTHON = {
    "calc.py": "import os\nRATE = 2\ndef add(a):\n    return a + 1\ndef neg(a):\n    return -RATE\n",
    "cart.py": "from calc import add as plus\n\n\ndef total():\n    return plus(1)\n",
    "shapes.py": "class Box:\n    def __len__(self): return 3\n    def area(self): return 4\n",
    "web.py": "def index():\n    return open('page.html').read()\n",
    "page.html": "<p>",
    "README.md": "A title",
    "conftest.py": "import calc\n\n\ndef minus():\n    return calc.neg(1)\n",
    "test_add.py": "import calc\n\n\ndef test_a():\n    calc.add(1)\n",
    "test_cart.py": "import cart\n\n\ndef test_b():\n    cart.total()\n",
    "test_fixture.py": "def test_c(minus): ...\n",
    "test_box.py": "def test_d():\n    len(shapes.Box())\n",
    "test_area.py": "def test_e():\n    shapes.Box().area()\n",
}
NODE = {
    "lib/res.js": "res.send = () => { return 1 }\nconst wrap = () => res.send(), no = 5\nexports = {wrap}",
    "lib/main.ts": "export default function run() { return 2 }\n",
    "send.test.js": "it('a', () => res.send())",
    "wrap.test.js": "it('b', () => wrap())",
    "main.test.ts": "import go from './lib/main'\nit('c', () => go())",
}
WRAPPED = {
    "p.py": "class Parser:\n    def parse(self): return 1\ndef parse(): return Parser().parse()\n",
    "port.py": "def port(): return p.parse()\n",
    "test_p.py": "def test_a(): p.parse()\n",
    "test_port.py": "def test_b(): port()\n",
}
RENAMED = {
    "one.js": "function add() { return 1 }\nmodule.exports = add;\n",
    "two.js": "function has() { return 2 }\nmodule.exports = { holds: has };\n",
    "one.test.js": "const sum = require('./one')",
    "two.test.js": "it('b', () => require('./two').holds())",
    "set.test.js": "it('c', () => new Set().add(1).has(1))",
}
GO = {
    "a.go": "package a\nconst (\n\tLimit = 1\n)\ntype T int\nfunc (t *T) String() string { return `2` }\n",
    "limit_test.go": "package a\n\nfunc over() int { return Limit }\n",
    "over_test.go": "package a\n\nfunc TestOver() { over() }\n",
    "type_test.go": "package a\n\nfunc TestType() { print(T(0)) }\n",
}
RUST = {
    "src/lib.rs": "struct P;\nimpl Default for P { fn default() -> P { mk() } }\nfn mk() -> P { P }",
    "tests/p_test.rs": "#[test]\nfn p() { let _: P = Default::default(); }",
    "tests/q_test.rs": "#[test]\nfn q() {}",
}
LOADED = {
    "calc.py": "import os\ndef add(): return 1\n",
    "sum.js": "exports.plus = () => 1\n// more\n",
    "test_add.py": "from calc import add\n",
    "sum.test.js": "import { plus } from './sum.js'",
    "test_other.py": "def test_a(): ...\n",
}
COMMAND = {**WRAPPED, "test_cli.py": "import subprocess\n"}
ALL = None
CASES = [
    (PYTHON, "calc.py", "a + 1", "a + 2", "test_add.py test_cart.py"),
    (PYTHON, "calc.py", "def add", "def plus", "test_add.py test_cart.py"),
    (PYTHON, "calc.py", "RATE = 2", "RATE = 3", "test_fixture.py"),
    (
        PYTHON,
        "calc.py",
        "import os\n",
        "import os\n\nos.chdir('/')\n",
        ALL,
    ),
    (PYTHON, "shapes.py", "return 4", "return 5", "test_area.py test_box.py"),
    (PYTHON, "calc.py", "import os\n", "import os, sys\n\n\ndef sub():\n    return sys.argv\n", ""),
    (PYTHON, "calc.py", "a + 1", "(a+1)  # one more", ""),
    (PYTHON, "calc.py", "\n", "\r\n", ""),
    (LOADED, "calc.py", "import os", "import os\nUNIT = os.environ['UNIT']", "test_add.py"),
    (LOADED, "calc.py", "import os", "import os, fmt", "test_add.py"),
    (LOADED, "calc.py", "import os", "import os\ndef sub(a: list[int]): return os.f(a[0])", ""),
    (LOADED, "sum.js", "// more", "const unit = settings().unit", "sum.test.js"),
    (LOADED, "sum.js", "// more", "export * from './fmt.js'", "sum.test.js"),
    (LOADED, "sum.js", "// more", "import fs from 'node:fs'\nexports.sub = (a) => fs.f(a)", ""),
    (PYTHON, "README.md", "title", "heading", ""),
    (PYTHON, "page.html", "<p>", "<b>", ALL),  # nothing names `index`, so any test may get there
    ({**PYTHON, "rates/eur.csv": "1"}, "rates/eur.csv", "1", "2", ALL),
    (NODE, "lib/res.js", "return 1", "return 2", "send.test.js wrap.test.js"),
    (NODE, "lib/res.js", "{wrap}", "{wrap, no}", ""),
    (NODE, "lib/main.ts", "return 2", "return 3", "main.test.ts"),
    (WRAPPED, "p.py", "return 1", "return 2", "test_p.py test_port.py"),
    (COMMAND, "p.py", "return 1", "return 2", "test_cli.py test_p.py test_port.py"),
    (RENAMED, "one.js", "return 1", "return 3", "one.test.js set.test.js"),
    (RENAMED, "two.js", "return 2", "return 3", "set.test.js two.test.js"),
    (PYTHON, "calc.py", "RATE = 2", "RATE = 2" + "".join(f"\n{'N' * 999}{n} = 1" for n in range(7000)), ALL),
    (GO, "a.go", "Limit = 1", "Limit = 2", "limit_test.go over_test.go"),
    (GO, "a.go", "`2`", "`3`", "type_test.go"),
    (RUST, "src/lib.rs", "-> P { P }", "-> P { panic!() }", "tests/p_test.rs"),
]


@pytest.mark.parametrize("subfolder", ["", "tests/app"])
def test_a_change_leads_to_the_tests_that_can_reach_it(tmp_path, home, subfolder):
    box = Sandbox(tmp_path, home, subfolder)
    repo = Repo(Project(box.root))

    def tree(files):
        written = {repo.tree_path(path): repo.trees.write(text.encode()) for path, text in files.items()}
        return repo.trees.edit(repo.trees.empty, written)

    for files, path, old, new, expected in CASES[: 4 if subfolder else None]:
        change = Change(repo, tree(files), tree({**files, path: files[path].replace(old, new)}), "true")
        found = dependents(repo, change)
        tests = (
            found if found is None else " ".join(sorted(filter(is_test_file, map(repo.in_project, found))))
        )
        assert tests == expected, new[:80]
