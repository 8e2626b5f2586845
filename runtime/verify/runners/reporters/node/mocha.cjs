// Listens to mocha's runner, so the project's own reporter stays. With --parallel, workers send it their events.
'use strict';
const events = require('./events.cjs');
const reports = require('./report.cjs');

exports.watch = () => {
  let loading;
  events.on('pre-require', (suite, _context, file) => {
    if (!suite.addTest || !file || !reports.folder()) return;
    const report = reports.claim('mocha');
    report.isWaiting = true; // for the runner, which is made once the files are loaded
    loading = file;
    suite.on('pre-require', (_, next) => (loading = next));
    suite.on('post-require', () => (loading = undefined));
    process.on('exit', () => {
      if (!loading) return;
      report.add(loading, [], 'broken');
      report.finished(true);
    });
  });
  events.on('start', (runner) => {
    if (!runner.hookUp || !(reports.current?.isWaiting || reports.folder())) return;
    const report = reports.current ?? reports.claim('mocha');
    report.isWaiting = false;
    listen(runner, report);
  });
};

function listen(runner, report) {
  report.write({ in_turn: runner.constructor.name === 'Runner' }); // --parallel has a class of its own
  const add = (test, status, cause) => report.add(test.file ?? '', test.titlePath(), status, cause);
  runner.on('pass', (test) => add(test, runner._opts?.dryRun ? 'skipped' : 'passed'));
  runner.on('pending', (test) => add(test, 'skipped'));
  runner.on('fail', (test, error) => {
    if (test.type === 'test') add(test, 'failed', reports.cause(error));
    // A failed hook ends its suite.
    else report.add(test.file ?? process.cwd(), test.titlePath?.().slice(0, -1) ?? [], 'broken');
  });
  runner.on('end', () => report.finished(true));
}
