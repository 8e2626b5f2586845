// Listens to the events that ava's main process gathers from its workers.
'use strict';
const program = require('./program.cjs');
const reports = require('./report.cjs');

const BREAKS = /^(hook-failed|worker-failed|uncaught-exception|unhandled-rejection|internal-error|process-exit)$/;

exports.watch = () => program.watch('ava', /\/ava\/entrypoints\/cli\.m?js$/, listener);

function listener(report) {
  const broken = new Set();
  const pending = new Map(); // how many of a file's tests have yet to end
  const count = (file, change) => pending.set(file, (pending.get(file) ?? 0) + change);
  process.on('exit', () => {
    for (const [file, left] of pending) if (left) broken.add(file);
    for (const file of broken) report.add(file, [], 'broken');
    report.finished(true);
  });
  return ({ type, testFile = process.cwd(), title, skip, todo, knownFailing, err }) => {
    if (BREAKS.test(type)) broken.add(testFile);
    else if (type === 'selected-test' && (skip || todo)) report.add(testFile, [title], 'skipped');
    else if (type === 'selected-test') count(testFile, 1);
    else if (type === 'test-passed' || type === 'test-failed') {
      count(testFile, -1);
      if (type === 'test-failed') report.add(testFile, [title], 'failed', causeOf(err));
      else report.add(testFile, [title], knownFailing ? 'skipped' : 'passed');
    }
  };
}

// ava wraps what a test throws in an assertion error of its own, which then names no assertion.
function causeOf(error) {
  if (error?.assertion) return 'assertion';
  const [, name] = error?.stack?.match(/^(\w+)(?: \[\w+\])?: /) ?? [];
  return reports.cause({ name });
}
