"""A small shop that Python serves, and browser tests for it."""

import json

from tests.support.project import put

FOLDER = "ai-docs/qa/.browser/e2e/M1"
PAGE = """\
<!doctype html><meta charset="utf-8"><title>Shop</title><link rel="stylesheet" href="shop.css">
<h1>Shop</h1><div id="shelf" class="wide">Tea, coffee and cocoa</div>
<button onclick="document.querySelector('output').value = '1 item'">Add</button> <output>empty</output>
"""
FITS = "#shelf { max-width: 600px; background: wheat }\n"
TOO_WIDE = FITS.replace("max-width", "width")
START = 'exec python3 -m http.server --bind 127.0.0.1 "$PORT"'
HEAD = "import { test, expect } from '@playwright/test';\n"
ADDS = """\
test('adds to the cart', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('button', { name: 'Add' }).click();
  await expect(page.getByRole('status')).toHaveText('1 item', { timeout: 300 });
});
"""


def suite(tests=ADDS, folder=FOLDER, start=START, pages=("/",)):
    app = json.dumps({"start": start, "pages": pages})
    return {f"{folder}/app.json": app, f"{folder}/cart.qa.mjs": HEAD + tests}


def author(*args, **options):
    return put(suite(*args, **options))


# A browser run costs ten seconds, so tests of what imp does with a result use this in place of Playwright.
# It finds the shelf too wide as the browser does, fails a test that says WRONG,
# and cannot load one that says BROKEN.
STAND_IN = {
    "node_modules/@playwright/test/index.js": """
exports.chromium = { launch: async () => ({ version: () => '1.0', close() {} }) };
""",
    "node_modules/@playwright/test/cli.js": """
const fs = require('fs');
const stage = require('path').dirname(process.argv.at(-1));
const source = fs.readFileSync(`${stage}/tests/cart.qa.mjs`, 'utf8');
const isWide = !fs.readFileSync('shop.css', 'utf8').includes('max-width');
fs.writeFileSync(`${stage}/shot.png`, 'pixels');
const tests = ['360', '768', '1440'].map((projectName) => {
  const errors = [
    ...(source.includes('WRONG') ? [{ message: 'Error: no such button' }] : []),
    ...(isWide && projectName === '360' ? [{ message: 'Error: [imp] Horizontal overflow' }] : []),
  ];
  const attachments = [{ name: 'imp-page', path: `${stage}/shot.png` }];
  const results = [{ status: errors.length ? 'failed' : 'passed', errors, attachments }];
  return { projectName, expectedStatus: 'passed', results };
});
const report = source.includes('BROKEN')
  ? { suites: [], errors: [{ message: 'SyntaxError: BROKEN' }] }
  : { suites: [{ title: 'tests/cart.qa.mjs', specs: [{ title: 'adds', tests }] }], errors: [] };
fs.writeFileSync(`${stage}/out.json`, JSON.stringify(report));
""",
}
