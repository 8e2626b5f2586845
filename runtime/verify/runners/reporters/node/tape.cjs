// Listens to tape's tests. Its TAP would not do, since that names assertions and not tests or files.
'use strict';
const { fileURLToPath } = require('node:url');
const events = require('./events.cjs');
const reports = require('./report.cjs');

exports.watch = () =>
  events.on('_push', (results, first) => {
    if (!results._watch || !reports.folder()) return;
    const report = reports.claim('tape');
    const declared = (test) => listen(report, test, caller(), []);
    declared(first);
    results.on('_push', (test) => test !== first && declared(test));
    results.on('done', () => report.finished(true));
  });

function listen(report, test, file, parents) {
  const names = [...parents, test.name];
  let cause;
  test.on('test', (child) => listen(report, child, file, names));
  test.on('result', ({ ok, todo, operator, error }) => {
    if (ok === false && !todo) cause ??= operator === 'error' || operator === 'fail' ? causeOf(error) : 'assertion';
  });
  test.once('end', () => {
    report.add(file, names, cause ? 'failed' : test._skip || test._todo ? 'skipped' : 'passed', cause);
  });
}

// tape makes a plain error for an assertion that has none.
const causeOf = (error) => (!error?.name || error.name === 'Error' ? 'assertion' : reports.cause(error));

// The project's file that is declaring a test.
function caller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 30 });
  const files = new Error().stack.map((frame) => frame.getFileName() ?? 'node:');
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const file = files.find((name) => !/^node:|\/node_modules\//.test(name)) ?? '';
  return file.startsWith('file:') ? fileURLToPath(file) : file;
}
