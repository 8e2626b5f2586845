// Copies the TAP of each of node-tap's test files. The `tap` program, which starts them, has nothing to add.
'use strict';
const events = require('./events.cjs');
const program = require('./program.cjs');
const reports = require('./report.cjs');

exports.watch = () => {
  if (program.is(/\/node_modules\/(tap|@tapjs)\//)) return;
  events.on('data', (root, first) => {
    if (root.constructor?.name !== 'TAP' || !reports.folder()) return;
    const report = reports.claim('tap', process.argv[1]);
    report.write({ tap: String(first) });
    root.on('data', (text) => text !== first && report.write({ tap: String(text) }));
  });
  if (!process.env.TAP_CHILD_ID) return;
  process.on('exit', (code) => {
    if (!code || !reports.folder()) return;
    const report = reports.claim('tap');
    report.add(process.argv[1], [], 'broken');
    report.finished(true);
  });
};
